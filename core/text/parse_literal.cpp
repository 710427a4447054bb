#include "text/parse_literal.h"

#include <utility>

#include "ir/model.h"
#include "text/syntax.h"

namespace lathe {
namespace {

constexpr const char* kTypeRemedy = "write a type such as float, int64[N,3], float[] or seq(float[2])";

DataType parse_element_type(Scanner& in) {
  if (type_kind_of(in.peek_identifier()) != ValueKind::Tensor) in.unexpected("an element type", kTypeRemedy);
  return *data_type_from_name(in.identifier("an element type"));
}

// `float` is a scalar and `float[]` has an unknown rank.
void parse_tensor_type(Scanner& in, Type& type) {
  type.dtype = parse_element_type(in);
  if (!in.accept('[')) {
    type.shape.emplace();
    return;
  }
  in.items_until(']', [&] {
    if (!type.shape) type.shape.emplace();
    if (std::ssize(*type.shape) == kMaxRank) {
      in.raise(in.position(), Error(lathe::format("a declared shape has more than {} axes", kMaxRank)));
    }
    DeclaredDim& dim = type.shape->emplace_back();
    if (in.at_name()) {
      dim.size = in.name("a dimension");
    } else if (!in.accept('?')) {
      dim.size = in.number<int64_t>();
    }
  });
}

Ints fixed_dims(Scanner& in, const Type& type) {
  Ints dims;
  if (type.kind == ValueKind::Tensor && type.shape) {
    for (const DeclaredDim& dim : *type.shape) {
      const auto* size = std::get_if<int64_t>(&dim.size);
      dims.push_back(size ? *size : -1);
    }
    if (checked_count(dims)) return dims;
  }
  in.raise(in.position(), Error("these elements belong to no tensor of a fixed shape",
                                "the type before them is no dense tensor's, or has an unknown or impossible dimension",
                                "give every dimension as a number, as in float[2] {1, 2}"));
}

std::string explain_literals(DataType type) {
  if (is_complex(type)) return "write the real and the imaginary part of each element";
  const int bits = bit_width(type).value_or(0);
  if (bits == 2 || bits == 4) {
    return lathe::format("write one byte, from 0 to 255, for every {} elements, the first in its low bits", 8 / bits);
  }
  if (is_float(type) && bits <= 16) {
    return "write the bits of each element as an integer (15360 is 1.0 in float16), or Cast a float tensor";
  }
  return "correct the elements or the type";
}

template <class T>
void append_bytes(std::string& stored, T value, size_t size = sizeof(T)) {
  stored.append(reinterpret_cast<const char*>(&value), size);
}

void parse_literal(Scanner& in, DataType type, std::string& stored) {
  const DataType literal = literal_type(type);
  if (literal == DataType::Float) return append_bytes(stored, in.number<float>());
  if (literal == DataType::Double) return append_bytes(stored, in.number<double>());
  if (literal == DataType::Uint64) return append_bytes(stored, in.number<uint64_t>());
  if (literal != type && in.at_float()) in.unexpected("an integer", explain_literals(type));
  const size_t start = in.position();
  const auto value = in.number<int64_t>();
  // Some writers sign-extend the bits of small types.
  const DataType signed_bits = literal == DataType::Uint16 ? DataType::Int16 : DataType::Int8;
  const bool fits =
      holds_integers(literal, value, value) || (literal != type && holds_integers(signed_bits, value, value));
  if (!fits || (bit_width(type) == 6 && (value < 0 || value > 63))) {
    in.raise(start, Error(lathe::format("the number {} is out of range", value),
                          lathe::format("the tensor's type is {}", type), explain_literals(type)));
  }
  append_bytes(stored, value, element_size(literal));
}

}  // namespace

void check_nesting(Scanner& in, int depth, std::string_view what) {
  if (depth <= kMaxNesting) return;
  in.raise(in.position(), Error(lathe::format("{} are nested too deeply", what),
                                lathe::format("the limit is {} levels", kMaxNesting), "flatten the model"));
}

bool at_type(Scanner& in) { return type_kind_of(in.peek_identifier()).has_value(); }

Type parse_type(Scanner& in, int depth) {
  check_nesting(in, depth, "types");
  if (!at_type(in)) in.unexpected("a type", kTypeRemedy);
  Type type{.kind = *type_kind_of(in.peek_identifier())};
  if (type.kind == ValueKind::Tensor) {
    parse_tensor_type(in, type);
    return type;
  }
  in.identifier("a type");
  in.expect("(");
  if (type.kind == ValueKind::Map) {
    type.dtype = parse_element_type(in);
    in.expect(",");
  }
  if (type.kind == ValueKind::SparseTensor) {
    parse_tensor_type(in, type);
  } else {
    type.inner.push_back(parse_type(in, depth + 1));
  }
  in.expect(")");
  return type;
}

Tensor parse_elements(Scanner& in, const Type& type) {
  Ints dims = fixed_dims(in, type);
  const size_t start = in.position();
  if (in.peek() == '[') {
    in.raise(start,
             Error("cannot read external data from a model in text", "this tensor names a file, not its elements",
                   "use the binary form of the model, or write the elements in braces"));
  }
  // Memory grows with the text that was read, never with the declared shape.
  std::string stored;
  std::vector<std::string> strings;
  uint64_t found = 0;
  const bool is_text = type.dtype == DataType::String;
  if (in.accept('{')) {
    in.items_until('}', [&] {
      is_text ? strings.push_back(in.string()) : parse_literal(in, type.dtype, stored);
      ++found;
    });
  }
  const int64_t count = element_count(dims);
  const bool is_6_bit = bit_width(type.dtype) == 6;
  const uint64_t needed =
      is_text || is_6_bit ? count : stored_size(type.dtype, count) / element_size(literal_type(type.dtype));
  if (found != needed) {
    in.raise(start, Error("the tensor has the wrong number of elements",
                          lathe::format("{}{} takes {} in braces, not {}", type.dtype, dims, needed, found),
                          explain_literals(type.dtype)));
  }
  if (is_6_bit) {
    Tensor tensor = Tensor::allocate(type.dtype, std::move(dims));
    std::ranges::copy(bytes_of(stored), tensor.mutable_bytes().begin());
    return tensor;
  }
  return is_text ? Tensor::from_strings(std::move(dims), std::move(strings))
                 : Tensor::from_stored(type.dtype, std::move(dims), bytes_of(stored));
}

}  // namespace lathe
