// Reads and writes the values of a run.
#include <algorithm>

#include "formats/onnx/fields.h"
#include "formats/onnx/tensors.h"
#include "formats/onnx_datum.h"
#include "ir/model.h"
#include "ir/sparse.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace onnx {
namespace {

// Below, a kind of message goes by the field in which a sequence or an optional would hold it.
uint32_t field_of(ValueKind kind) {
  switch (kind) {
    case ValueKind::SparseTensor: return ContainerField::kSparseTensor;
    case ValueKind::Sequence: return ContainerField::kSequence;
    case ValueKind::Optional: return ContainerField::kOptional;
    case ValueKind::Map: return ContainerField::kMap;
    default: return ContainerField::kTensor;
  }
}

uint32_t field_of(const Datum& datum, const Type& declared) {
  if (declared.kind == ValueKind::Optional) return ContainerField::kOptional;
  switch (datum.kind) {
    case Datum::Kind::None: return ContainerField::kOptional;
    case Datum::Kind::Sequence: return ContainerField::kSequence;
    case Datum::Kind::Map: return ContainerField::kMap;
    default: return ContainerField::kTensor;
  }
}

Datum read_message(const WireReader& in, uint32_t kind, int depth);

std::vector<Datum> read_items(WireReader in, int depth) {
  std::vector<Datum> items;
  while (in.next()) {
    if (in.number() >= ContainerField::kTensor && in.number() <= ContainerField::kOptional) {
      items.push_back(read_message(in.message(), in.number(), depth + 1));
    }
  }
  return items;
}

// A file holds each of a map's values as a tensor of its own.
Tensor join_scalars(const std::vector<Datum>& items) {
  const DataType type = items.empty() ? DataType::Float : items[0].tensor.dtype();
  const auto fits = [&](const Datum& item) { return item.tensor.count() == 1 && item.tensor.dtype() == type; };
  if (!std::ranges::all_of(items, fits)) fail("the values of a map must be scalars of one type");
  Tensor joined = Tensor::allocate(type, {std::ssize(items)});
  for (size_t i = 0; i < items.size(); ++i) {
    if (type == DataType::String) {
      joined.mutable_strings()[i] = items[i].tensor.strings()[0];
    } else {
      std::ranges::copy(items[i].tensor.bytes(), joined.mutable_bytes().subspan(i * element_size(type)).begin());
    }
  }
  return joined;
}

Tensor scalar_at(const Tensor& values, size_t i) {
  if (values.dtype() == DataType::String) return Tensor::from_strings({}, {values.strings()[i]});
  Tensor scalar = Tensor::allocate(values.dtype(), {});
  const size_t size = element_size(values.dtype());
  std::ranges::copy(values.bytes().subspan(i * size, size), scalar.mutable_bytes().begin());
  return scalar;
}

Datum read_map(WireReader in, int depth) {
  DataType key_type = DataType::Int64;
  Ints numbers;
  std::vector<std::string> strings;
  std::vector<Datum> values;
  while (in.next()) {
    switch (in.number()) {
      case MapField::kKeyType: key_type = data_type_from_number(in.integer()).value_or(DataType::Undefined); break;
      case MapField::kKeys: in.integers(numbers); break;
      case MapField::kStringKeys: strings.push_back(in.text()); break;
      case MapField::kValues: values = read_items(in.message(), depth); break;
    }
  }
  if (key_type != DataType::String && !is_integer(key_type)) fail("the keys of a map must be integers or strings");
  const Tensor keys = key_type == DataType::String ? Tensor::from_strings({std::ssize(strings)}, strings)
                                                   : from_integers(key_type, {std::ssize(numbers)}, numbers);
  if (keys.count() != std::ssize(values)) fail("a map has {} keys and {} values", keys.count(), values.size());
  return Datum::map(keys, join_scalars(values));
}

Datum read_message(const WireReader& in, uint32_t kind, int depth) {
  if (depth > kMaxNesting) fail("values are nested more than {} deep", kMaxNesting);
  switch (kind) {
    case ContainerField::kTensor: return TensorReader().dense(in).tensor.loaded();
    case ContainerField::kSparseTensor: return to_dense(TensorReader().sparse(in).tensor);
    case ContainerField::kSequence: return Datum::sequence(read_items(in, depth));
    case ContainerField::kMap: return read_map(in, depth);
    default: {
      std::vector<Datum> items = read_items(in, depth);
      return items.empty() ? Datum() : std::move(items.back());
    }
  }
}

// Whether the message has a field that a TensorProto can have and an OptionalProto cannot: dims, name or raw_data.
bool is_tensor_message(WireReader in) {
  while (in.next()) {
    if (in.number() > ContainerField::kOptional || (in.number() == ContainerField::kName && !in.has_length()))
      return true;
  }
  return false;
}

void write_message(WireWriter& out, const Datum& datum, const Type& declared, std::string_view name);

void write_items(WireWriter& out, const DatumList& items, const Type& declared) {
  static const Type kUnknown;
  const Type& inner = declared.inner.empty() ? kUnknown : declared.inner[0];
  const uint32_t field = items.empty() ? field_of(inner.kind) : field_of(items[0], inner);
  // The kinds are numbered from 1, in the order of their fields.
  out.integer(ContainerField::kElementKind, field - ContainerField::kTensor + 1);
  for (const Datum& item : items) out.message(field, [&] { write_message(out, item, inner, {}); });
}

void write_map(WireWriter& out, const Tensor& keys, const Tensor& values) {
  out.integer(MapField::kKeyType, static_cast<int>(keys.dtype()));
  if (keys.dtype() == DataType::String) {
    for (const std::string& key : keys.strings()) out.text(MapField::kStringKeys, key);
  } else {
    out.integers(MapField::kKeys, to_integers(keys));
  }
  std::vector<Datum> scalars(static_cast<size_t>(values.count()));
  for (size_t i = 0; i < scalars.size(); ++i) scalars[i] = scalar_at(values, i);
  out.message(MapField::kValues, [&] { write_items(out, DatumList(scalars), {}); });
}

void write_message(WireWriter& out, const Datum& datum, const Type& declared, std::string_view name) {
  const uint32_t kind = field_of(datum, declared);
  if (kind == ContainerField::kTensor) return write_tensor_fields(out, datum.tensor, {.name = name, .compact = false});
  out.optional_text(ContainerField::kName, name);
  if (kind == ContainerField::kSequence) {
    write_items(out, datum.items, declared);
  } else if (kind == ContainerField::kMap) {
    write_map(out, datum.items[0].tensor, datum.items[1].tensor);
  } else if (datum.kind != Datum::Kind::None) {
    write_items(out, DatumList({datum}), declared);
  }
}

}  // namespace
}  // namespace onnx

Datum read_datum(const SourcePtr& source, const Type& declared) {
  ReadWindow window(source);
  const bool is_bare_tensor = declared.kind == ValueKind::Optional && onnx::is_tensor_message(WireReader(window));
  return onnx::read_message(WireReader(window), onnx::field_of(is_bare_tensor ? ValueKind::Tensor : declared.kind), 0);
}

void write_datum(const Datum& datum, const Type& declared, const std::string& name, Sink& sink) {
  WireWriter out;
  onnx::write_message(out, datum, declared, name);
  out.write_to(sink);
}

}  // namespace lathe
