// Reads tensors from any of the fields that can hold their elements, checking sizes before anything is allocated.
#include <algorithm>
#include <charconv>
#include <optional>

#include "formats/onnx/entries.h"
#include "formats/onnx/tensors.h"
#include "support/error.h"

namespace lathe::onnx {

namespace {

constexpr const char* kRemedy = "download or export the model again";

void check_dims(const Ints& dims) {
  if (std::ssize(dims) > kMaxRank) fail("it has more than {} axes", kMaxRank);
  element_count(dims);
}

void check_size(DataType type, const Ints& dims, uint64_t found) {
  const uint64_t needed = stored_size(type, element_count(dims));
  if (found == needed) return;
  throw Error("its data does not fit its shape",
              lathe::format("{}{} takes {} bytes, but it has {}", type, dims, needed, found), kRemedy);
}

Tensor in_memory(DataType type, const Ints& dims, std::string_view stored) {
  check_size(type, dims, stored.size());
  Tensor tensor = Tensor::from_stored(type, dims, bytes_of(stored));
  if (type == DataType::Bool) {
    for (std::byte& element : tensor.mutable_bytes()) element = std::min(element, std::byte{1});
  }
  return tensor;
}

// For a field that holds the elements as raw_data does.
Tensor from_field(DataType type, const Ints& dims, const WireReader& field) {
  if (field.size() <= kSmallTensor) return in_memory(type, dims, field.view());
  check_size(type, dims, field.size());
  return Tensor::from_source(type, dims, field.source(), field.offset());
}

Tensor read_strings(const Ints& dims, uint32_t field, WireReader in) {
  std::vector<std::string> strings;
  while (in.next()) {
    if (in.number() == field) strings.push_back(in.text());
  }
  if (std::ssize(strings) != element_count(dims)) fail("it has {} strings for the shape {}", strings.size(), dims);
  return Tensor::from_strings(dims, std::move(strings));
}

Tensor read_typed(DataType type, const Ints& dims, uint32_t field, WireReader in) {
  const uint32_t kind = typed_field(type);
  const uint64_t needed = stored_size(type, element_count(dims));
  std::string stored;
  while (in.next()) {
    if (in.number() != field) continue;
    if (kind == TensorField::kFloats || kind == TensorField::kDoubles) {
      if (stored.empty() && in.has_length() && in.size() == needed) return from_field(type, dims, in);
      in.fixed_numbers(kind == TensorField::kFloats ? sizeof(float) : sizeof(double), stored);
    } else {
      // For the 2-bit and 4-bit types, each integer holds a byte of packed elements.
      in.truncated_integers(element_size(type), stored);
    }
  }
  if (bit_width(type) != 6) return in_memory(type, dims, stored);
  // Each integer holds one 6-bit element, although raw_data packs them.
  check_size(DataType::Uint8, dims, stored.size());
  Tensor tensor = Tensor::allocate(type, dims);
  std::ranges::transform(stored, tensor.mutable_values<uint8_t>().begin(), [](char bits) { return bits & 0x3F; });
  return tensor;
}

std::optional<uint64_t> number_at(const std::map<std::string, std::string>& place, const std::string& key) {
  const auto entry = place.find(key);
  if (entry == place.end()) return std::nullopt;
  const std::string& text = entry->second;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("the {} of its external data is {}, which is no number of bytes", key, quote(text));
  }
  return number;
}

void check_sparse(const SparseTensor& sparse) {
  check_dims(sparse.dims);
  if (!sparse.values) fail("it has no values");
  const int64_t count = sparse.values.count();
  const Ints& dims = sparse.indices.dims();
  if (sparse.values.rank() != 1 || sparse.indices.dtype() != DataType::Int64 ||
      (dims != Ints{count} && dims != Ints{count, std::ssize(sparse.dims)})) {
    fail("the indices {} do not fit the values {}", sparse.indices, sparse.values);
  }
}

void locate(Error& error, std::string_view kind, const std::string& name) {
  error.node = name.empty() ? lathe::format("an unnamed {}", kind) : lathe::format("{} {}", kind, quote(name));
}

}  // namespace

uint32_t typed_field(DataType type) {
  switch (type) {
    case DataType::Float:
    case DataType::Complex64: return TensorField::kFloats;
    case DataType::Double:
    case DataType::Complex128: return TensorField::kDoubles;
    case DataType::Uint32:
    case DataType::Uint64: return TensorField::kUint64s;
    case DataType::Int64: return TensorField::kInt64s;
    case DataType::String: return TensorField::kStrings;
    default: return TensorField::kInt32s;
  }
}

Named<Tensor> TensorReader::dense(WireReader in) {
  const WireReader start = in;
  Named<Tensor> result;
  Header header;
  while (in.next()) {
    switch (in.number()) {
      case TensorField::kDims: in.integers(header.dims); break;
      case TensorField::kDataType: header.data_type = in.integer(); break;
      case TensorField::kSegment: header.is_segment = true; break;
      case TensorField::kName: result.name = in.text(); break;
      case TensorField::kRaw: header.raw = in; break;
      case TensorField::kExternalData: header.place.insert(read_entry(in.message())); break;
      case TensorField::kDataLocation: header.is_external = in.integer() == kExternalLocation; break;
      case TensorField::kFloats:
      case TensorField::kInt32s:
      case TensorField::kStrings:
      case TensorField::kInt64s:
      case TensorField::kDoubles:
      case TensorField::kUint64s: break;
      default: in.copy_to(result.extra);
    }
  }
  try {
    result.tensor = elements(header, start);
  } catch (Error& error) {
    locate(error, "tensor", result.name);
    throw;
  }
  return result;
}

Tensor TensorReader::elements(const Header& header, const WireReader& in) {
  const DataType type = data_type_from_number(header.data_type).value_or(DataType::Undefined);
  if (type == DataType::Undefined) {
    throw Error(lathe::format("its element type {} is unknown", header.data_type),
                "the file is damaged, or of a newer ONNX than this version knows");
  }
  if (header.is_segment) fail("it is stored in segments, which runtimes do not read");
  check_dims(header.dims);
  if (type == DataType::String) return read_strings(header.dims, header.field_of(type), in);
  if (header.is_external) return external_elements(header, type);
  if (header.raw && header.raw->size() > 0) return from_field(type, header.dims, *header.raw);
  return read_typed(type, header.dims, header.field_of(type), in);
}

Tensor TensorReader::external_elements(const Header& header, DataType type) {
  const auto location = header.place.find("location");
  if (location == header.place.end() || location->second.empty()) fail("its external data has no location");
  const uint64_t offset = number_at(header.place, "offset").value_or(0);
  const uint64_t size = stored_size(type, element_count(header.dims));
  // Runtimes take a length of 0 for one that was not given.
  if (const uint64_t length = number_at(header.place, "length").value_or(0)) check_size(type, header.dims, length);
  const SourcePtr& source = open(location->second);
  if (offset > source->size() || size > source->size() - offset) {
    throw Error(lathe::format("the data file {} is too short", quote(location->second)),
                lathe::format("it has {} bytes, and the tensor takes {} from byte {} on", source->size(), size, offset),
                "download it again; if it came from git, run `git lfs pull`");
  }
  if (size > kSmallTensor) return Tensor::from_source(type, header.dims, source, offset);
  return in_memory(type, header.dims, read_range(*source, offset, size));
}

const SourcePtr& TensorReader::open(const std::string& location) {
  if (const auto found = opened_.find(location); found != opened_.end()) return found->second;
  if (!data_files_) fail("its elements are in the data file {}, which was not given", quote(location));
  return opened_.emplace(location, data_files_(location)).first->second;
}

Named<SparseTensor> TensorReader::sparse(WireReader in) {
  Named<SparseTensor> result{.tensor = {.indices = Tensor::list({})}};
  while (in.next()) {
    switch (in.number()) {
      case SparseField::kValues: {
        Named<Tensor> values = dense(in.message());
        result.tensor.values = std::move(values.tensor);
        result.name = std::move(values.name);
        break;
      }
      case SparseField::kIndices: result.tensor.indices = dense(in.message()).tensor; break;
      case SparseField::kDims: in.integers(result.tensor.dims); break;
      default: in.copy_to(result.extra);
    }
  }
  try {
    check_sparse(result.tensor);
  } catch (Error& error) {
    locate(error, "sparse tensor", result.name);
    throw;
  }
  return result;
}

}  // namespace lathe::onnx
