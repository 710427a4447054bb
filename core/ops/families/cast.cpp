// Changes of element type.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "ops/pointwise.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Eight digits, as ONNX Runtime writes them.
std::string real_to_text(double x) {
  if (std::isnan(x)) return "NaN";
  if (std::isinf(x)) return x < 0 ? "-INF" : "INF";
  std::array<char, 24> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), x, std::chars_format::general, 8).ptr};
}

Tensor to_text(const Tensor& x) {
  Tensor result = Tensor::allocate(DataType::String, x.dims());
  const auto out = result.mutable_strings().begin();
  if (is_float(x.dtype())) {
    std::ranges::transform(to_doubles(x), out, real_to_text);
  } else {
    std::ranges::transform(to_integers(x), out, [&](int64_t n) {
      return x.dtype() == DataType::Uint64 ? std::to_string(static_cast<uint64_t>(n)) : std::to_string(n);
    });
  }
  return result;
}

// Like ONNX Runtime, these two read the number that the text starts with, so "100.5" is the integer 100.
double parse_real(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (end == text.c_str()) fail("{} is not a number", quote(text));
  return value;
}

int64_t parse_integer(const std::string& text) {
  const size_t start = std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size());
  const bool is_negative = text[start] == '-';
  const char* digits = text.data() + start + (is_negative || text[start] == '+' ? 1 : 0);
  uint64_t magnitude = 0;
  if (std::from_chars(digits, text.data() + text.size(), magnitude).ec != std::errc()) {
    fail("{} is not an integer of 64 bits", quote(text));
  }
  return static_cast<int64_t>(is_negative ? -magnitude : magnitude);
}

// As doubles or as 64-bit integers, whichever suits `type`.
Tensor from_text(const Tensor& x, DataType type) {
  Tensor result = Tensor::allocate(is_float(type) ? DataType::Double : DataType::Int64, x.dims());
  if (is_float(type)) {
    std::ranges::transform(x.strings(), result.mutable_values<double>().begin(), parse_real);
  } else {
    std::ranges::transform(x.strings(), result.mutable_values<int64_t>().begin(), parse_integer);
  }
  return result;
}

// The nearest powers of two below and above a magnitude.
double power_below(double x) { return x == 0 || !std::isfinite(x) ? x : std::ldexp(1.0, std::ilogb(x)); }
double power_above(double x) { return power_below(x) == std::abs(x) ? x : 2 * power_below(x); }

Tensor round_to_power(const Tensor& x, std::string_view mode) {
  if (mode == "nearest") return x;
  if (mode != "up" && mode != "down") fail("{} is no rounding mode", quote(mode));
  return map_reals(x, DataType::Double, mode == "up" ? power_above : power_below);
}

// The standard leaves the result open for a float that the integer type does not hold. Real models make such values
// and then mask them (the logarithm of a distance of 0), so this is no error: it gives what ONNX Runtime does on x86.
template <class T>
double lowest_unless_held(double x) {
  constexpr auto kLowest = static_cast<double>(std::numeric_limits<T>::min());
  return x >= kLowest && x < -kLowest ? x : kLowest;
}

Tensor float_to_integer(const Tensor& x, DataType type) {
  if (type == DataType::Uint64) return cast(x, type);
  const bool is_wide = type == DataType::Int64 || type == DataType::Uint32;
  return map_reals(x, type, is_wide ? lowest_unless_held<int64_t> : lowest_unless_held<int32_t>);
}

Tensor convert(Tensor x, DataType type, const Operation& op) {
  if (type == DataType::String) return to_text(x);
  if (x.dtype() == DataType::String) x = from_text(x, type);
  if (is_integer(type) && is_float(x.dtype())) return float_to_integer(x, type);
  if (type == DataType::Float8E8M0) {
    x = round_to_power(x, op.text("round_mode", "up"));
  } else if (is_float(type) && element_size(type) <= 2) {
    x = cast(x, DataType::Float);  // Runtimes go through float32, and so round twice.
  }
  return cast(x, type, op.integer("saturate", 1) != 0);
}

void run_cast(Evaluation& call) {
  const Tensor& x = call.input(0);
  const DataType type = call.output_dtype(0);
  if (x.dtype() == type) return call.set_output(0, x);
  call.set_output(0, map_chunks({x}, type, x.dims(), [&](Chunks chunks) { return convert(chunks[0], type, call.op); }));
}

Dim cast_element(const Inference& call, Elements x) {
  return call.outputs[0].dtype == DataType::Bool ? minimum(absolute(x[0]), 1) : x[0];
}

DataType target_type(const Operation& op) {
  const DataType type = op.data_type("to");
  if (type == DataType::Undefined) fail("the attribute \"to\" must name an element type");
  return type;
}

void infer_conversion(Inference& call, DataType type) {
  call.set_output(0, Abstract::tensor(type, call.input(0).shape));
  // The second input of CastLike has no part in the contents.
  Inference first_only{call.op, call.inputs.first(1), call.outputs, call.host};
  follow_elements(first_only, cast_element);
}

void infer_bit_cast(Inference& call) {
  const DataType from = call.input(0).dtype, to = target_type(call.op);
  if (from != DataType::Undefined && (!bit_width(to) || bit_width(from) != bit_width(to))) {
    fail("the bits of {} cannot be read as {}", from, to);
  }
  call.set_output(0, Abstract::tensor(to, call.input(0).shape));
}

// Through the stored form, since memory holds the packed types differently.
void run_bit_cast(Evaluation& call) {
  const Tensor& x = call.input(0);
  std::vector<std::byte> stored(static_cast<size_t>(x.stored_size()));
  x.read_stored(0, stored);
  call.set_output(0, Tensor::from_stored(call.output_dtype(0), x.dims(), stored));
}

constexpr auto kOps = std::to_array<OpDef>({
    elementwise_op(
        "Cast", [](Inference& call) { infer_conversion(call, target_type(call.op)); }, run_cast),
    elementwise_op("BitCast", infer_bit_cast, run_bit_cast),
    {.name = "CastLike",
     .infer = [](Inference& call) { infer_conversion(call, call.input(1).dtype); },
     .kernel = run_cast},
});

}  // namespace

OpFamily cast_ops() { return kOps; }

}  // namespace lathe
