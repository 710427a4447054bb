// Conditions: comparisons, logic, operations on bits, and Where.
//
// A symbolic truth value is an expression that is 0 or 1, so that Where can tell which comparison it came from.
#include <algorithm>
#include <array>
#include <functional>

#include "kernels/strided.h"
#include "ops/pointwise.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

template <class Compare>
void run_comparison(Evaluation& call) {
  constexpr auto kCompare = []<class T>(T a, T b) -> T { return Compare()(a, b); };
  run_binary(call, {kCompare, kCompare, kCompare});
}

template <class Operator>
void run_bitwise(Evaluation& call) {
  run_binary(call, {.bits = [](uint64_t a, uint64_t b) { return Operator()(a, b); }});
}

// A file may hold any byte as true.
template <class Operator>
void run_logical(Evaluation& call) {
  run_binary(call, {.bits = [](uint64_t a, uint64_t b) -> uint64_t { return Operator()(a != 0, b != 0); }});
}

void run_equal(Evaluation& call) {
  if (call.input(0).dtype() != DataType::String) return run_comparison<std::equal_to<>>(call);
  const Tensor a = broadcast_to(call.input(0), call.output_dims(0)), b = broadcast_to(call.input(1), a.dims());
  std::ranges::transform(a.strings(), b.strings(), call.allocate(0).mutable_values<uint8_t>().begin(), std::equal_to());
}

void run_not(Evaluation& call) {
  call.set_output(0, map_integers(call.input(0), [](int64_t x) -> int64_t { return x == 0; }));
}

void run_bitwise_not(Evaluation& call) {
  call.set_output(0, map_integers(call.input(0), [](int64_t x) { return ~x; }));
}

// Before opset 28, runtimes shift in registers of at least 32 bits, and a longer shift depends on the processor.
void require_defined_shifts(const Tensor& amounts) {
  const auto limit = static_cast<uint64_t>(std::max(*bit_width(amounts.dtype()), 32));
  for (const int64_t amount : to_integers(amounts)) {
    if (static_cast<uint64_t>(amount) >= limit)
      fail("a shift of {} must be by less than {} bits", amounts.dtype(), limit);
  }
}

// A negative amount is a large unsigned one, so it too shifts every bit out.
constexpr BinaryFunction kLeftShift{.bits = [](uint64_t x, uint64_t n) { return n < 64 ? x << n : 0; }};
constexpr BinaryFunction kRightShift{.integers = [](int64_t x, int64_t n) { return x >> std::min<uint64_t>(n, 63); },
                                     .bits = [](uint64_t x, uint64_t n) { return n < 64 ? x >> n : 0; }};

void run_bit_shift(Evaluation& call) {
  if (call.op.opset < 28) require_defined_shifts(call.input(1));
  const std::string_view direction = call.op.text("direction");
  if (direction != "LEFT" && direction != "RIGHT")
    fail("the direction must be \"LEFT\" or \"RIGHT\", not {}", quote(direction));
  run_binary(call, direction == "LEFT" ? kLeftShift : kRightShift);
}

// Copies each run of equal conditions from its branch.
Tensor choose(Chunks chunks) {
  const auto conditions = chunks[0].values<uint8_t>();
  Tensor result = Tensor::allocate(chunks[1].dtype(), chunks[1].dims());
  for (auto start = conditions.begin(); start != conditions.end();) {
    const auto end = std::find_if(start, conditions.end(), [&](uint8_t condition) { return condition != *start; });
    const int64_t offset = start - conditions.begin();
    copy_elements(chunks[*start != 0 ? 1 : 2], offset, result, offset, end - start);
    start = end;
  }
  return result;
}

void run_where(Evaluation& call) {
  call.set_output(
      0, map_chunks({call.input(0), call.input(1), call.input(2)}, call.output_dtype(0), call.output_dims(0), choose));
}

Dim is_less(const Dim& a, const Dim& b) {
  if (const auto is_not = decide_less_equal(b, a)) return *is_not ? 0 : 1;
  return minimum(maximum(b - a, 0), 1);
}

Dim less_element(const Inference& /*call*/, Elements x) { return is_less(x[0], x[1]); }
Dim greater_element(const Inference& /*call*/, Elements x) { return is_less(x[1], x[0]); }
Dim at_most_element(const Inference& /*call*/, Elements x) { return 1 - is_less(x[1], x[0]); }
Dim at_least_element(const Inference& /*call*/, Elements x) { return 1 - is_less(x[0], x[1]); }
Dim not_element(const Inference& /*call*/, Elements x) { return 1 - x[0]; }
Dim and_element(const Inference& /*call*/, Elements x) { return x[0] == 0 || x[1] == 0 ? 0 : minimum(x[0], x[1]); }
Dim or_element(const Inference& /*call*/, Elements x) { return x[0] == 1 || x[1] == 1 ? 1 : maximum(x[0], x[1]); }
Dim xor_element(const Inference& /*call*/, Elements x) { return absolute(x[0] - x[1]); }

Dim equal_element(const Inference& /*call*/, Elements x) {
  const auto is_equal = decide_equal(x[0], x[1]);
  return is_equal ? Dim(*is_equal ? 1 : 0) : Dim();
}

Dim where_element(const Inference& /*call*/, Elements x) {
  const Dim &condition = x[0], &a = x[1], &b = x[2];
  if (condition.is_constant()) return condition == 0 ? b : a;
  if (a == b) return a;
  if (!condition.is_known()) return {};
  const Dim a_is_less = is_less(a, b), b_is_less = is_less(b, a);
  if (condition == a_is_less || condition == 1 - b_is_less) return minimum(a, b);
  if (condition == b_is_less || condition == 1 - a_is_less) return maximum(a, b);
  return {};
}

constexpr auto kOps = std::to_array<OpDef>({
    commutative_op("Equal", broadcast_and_follow<equal_element>, run_equal),
    elementwise_op("Less", broadcast_and_follow<less_element>, run_comparison<std::less<>>),
    elementwise_op("Greater", broadcast_and_follow<greater_element>, run_comparison<std::greater<>>),
    elementwise_op("LessOrEqual", broadcast_and_follow<at_most_element>, run_comparison<std::less_equal<>>),
    elementwise_op("GreaterOrEqual", broadcast_and_follow<at_least_element>, run_comparison<std::greater_equal<>>),
    elementwise_op("Not", broadcast_and_follow<not_element>, run_not),
    commutative_op("And", broadcast_and_follow<and_element>, run_logical<std::logical_and<>>),
    commutative_op("Or", broadcast_and_follow<or_element>, run_logical<std::logical_or<>>),
    commutative_op("Xor", broadcast_and_follow<xor_element>, run_logical<std::not_equal_to<>>),
    elementwise_op("BitwiseNot", same_shape_as_input, run_bitwise_not),
    commutative_op("BitwiseAnd", broadcast_inputs, run_bitwise<std::bit_and<>>),
    commutative_op("BitwiseOr", broadcast_inputs, run_bitwise<std::bit_or<>>),
    commutative_op("BitwiseXor", broadcast_inputs, run_bitwise<std::bit_xor<>>),
    elementwise_op("BitShift", broadcast_inputs, run_bit_shift),
    {.name = "Where",
     .infer = broadcast_and_follow<where_element>,
     .kernel = run_where,
     .elementwise = true,
     .moves = {0b110}},
});

}  // namespace

OpFamily logic_ops() { return kOps; }

}  // namespace lathe
