#include "formats/mindir/item_reader.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lathe::mindir {
namespace {

struct AttributeField {
  enum : uint8_t {
    kName = 1,
    kFloat = 2,
    kInteger = 3,
    kDouble = 4,
    kText = 5,
    kTensor = 6,
    kFloats = 8,
    kDoubles = 9,
    kIntegers = 10,
    kTexts = 11,
    kTensors = 12,
    kForm = 15,
    kType = 16,
    kElements = 17,
    kSequence = 18,
  };
};
struct AttributeType {
  enum : uint8_t { kBool = 9, kTuple = 20, kList = 21, kMemoryMonad = 23, kIoMonad = 24, kNone = 25, kNumberType = 39 };
};
struct TensorField {
  enum : uint8_t {
    kDims = 1,
    kDataType = 2,
    kFloats = 3,
    kInt32s = 4,
    kStrings = 5,
    kInt64s = 6,
    kName = 7,
    kRaw = 9,
    kDoubles = 10,
    kUint64s = 11,
    kExternal = 12,
    kCompression = 16,
    kQuantization = 17,
  };
};
struct ExternalField {
  enum : uint8_t { kLocation = 1, kOffset = 2, kLength = 3 };
};
struct DeclarationField {
  enum : uint8_t { kName = 1, kTensor = 2, kTypeName = 4, kType = 5 };
};

constexpr int64_t kUnknownRank = -2;

// The numbers are ONNX's up to bfloat16.
DataType element_type(int64_t number) {
  constexpr int64_t kFloat64 = 17;
  if (number == kFloat64) return DataType::Double;
  return number > 0 && number < kFloat64 ? static_cast<DataType>(number) : DataType::Undefined;
}

// MindIR has no `segment`, so the first four fields for elements come one earlier than ONNX's.
uint32_t typed_field(DataType type) {
  const uint32_t in_onnx = onnx::typed_field(type);
  return in_onnx < TensorField::kDoubles ? in_onnx - 1 : in_onnx;
}

Item type_item(Item::Kind kind, DataType type, Ints sizes = {}) {
  Item item(kind);
  item.type = type;
  if (sizes != Ints{kUnknownRank}) item.sizes = std::move(sizes);
  return item;
}

// The oldest dialect only names the type of what is no tensor.
Item type_named(std::string_view name) {
  if (name.contains("Monad")) return Item::Kind::Monad;
  if (name.starts_with("Int")) return type_item(Item::Kind::NumberType, DataType::Int64);
  if (name.starts_with("Float")) return type_item(Item::Kind::NumberType, DataType::Float);
  if (name.starts_with("Bool")) return type_item(Item::Kind::NumberType, DataType::Bool);
  return Item::unusable(lathe::format("a value of the type {}", quote(name)));
}

// Appends the numbers or the text of one field.
void read_scalars(const WireReader& in, std::vector<Item>& out) {
  const auto append = [&](DataType type, std::string_view bytes) {
    const size_t width = element_size(type);
    if (std::cmp_greater(out.size() + bytes.size() / width, kMostElements)) {
      fail("an attribute has more than {} elements", kMostElements);
    }
    for (size_t at = 0; at < bytes.size(); at += width) {
      out.push_back(Item::number(Tensor::from_stored(type, {}, bytes_of(bytes.substr(at, width)))));
    }
  };
  std::string bytes;
  switch (in.number()) {
    case AttributeField::kFloat:
    case AttributeField::kFloats: in.fixed_numbers(sizeof(float), bytes); return append(DataType::Float, bytes);
    case AttributeField::kDouble:
    case AttributeField::kDoubles: in.fixed_numbers(sizeof(double), bytes); return append(DataType::Double, bytes);
    case AttributeField::kInteger:
    case AttributeField::kIntegers:
      in.truncated_integers(sizeof(int64_t), bytes);
      return append(DataType::Int64, bytes);
    case AttributeField::kText:
    case AttributeField::kTexts: out.emplace_back(Item::Kind::Text).text = in.text();
  }
}

// The oldest dialect keeps a tuple's elements in a flat list, and their nesting in a form such as
// `scalar:Tuple[Tuple[value1,value2,],value3,],`.
Item nest(std::string_view form, std::vector<Item> flat) {
  std::vector<std::vector<Item>> open(1);
  size_t used = 0;
  char previous = ',';
  for (const char c : form) {
    if (c == '[') {
      open.emplace_back();
    } else if (c == ']' && open.size() > 1) {
      Item tuple = Item::tuple(std::move(open.back()));
      open.pop_back();
      open.back().push_back(std::move(tuple));
    } else if (c == ',' && previous != ']') {
      if (used == flat.size()) throw_damaged(lathe::format("the tuple {} lacks elements", quote(form)));
      open.back().push_back(std::move(flat[used++]));
    }
    previous = c;
  }
  if (open.size() != 1 || open[0].size() != 1) throw_damaged(lathe::format("{} describes no tuple", quote(form)));
  return std::move(open[0][0]);
}

bool has_one_type(const std::vector<Item>& items) {
  return std::ranges::all_of(items, [&](const Item& item) {
    return item.kind == items[0].kind && item.constant.dtype() == items[0].constant.dtype();
  });
}

// `contents` has what the attribute's fields hold, whether they are the singular or the plural ones.
Item interpret(int64_t type, std::string_view form, std::vector<Item> contents) {
  if (type == AttributeType::kBool) {
    for (Item& item : contents) {
      if (item.kind == Item::Kind::Number) item.constant = Tensor::scalar(item.abstract().number() != 0);
    }
  }
  if (type == AttributeType::kTuple || type == AttributeType::kList) return Item::tuple(std::move(contents));
  if (type == AttributeType::kMemoryMonad || type == AttributeType::kIoMonad || form.starts_with("Monad:")) {
    return Item::Kind::Monad;
  }
  if (type == AttributeType::kNone || form == "none") return {};
  // A result type, from whose tuples some releases omit what is no tensor.
  if (form.starts_with("shape:")) return contents.size() == 1 ? contents[0] : Item::tuple(std::move(contents));
  if (form.find('[') != std::string_view::npos) {
    // Each type has a field of its own, so the order of the elements is lost.
    return has_one_type(contents) ? nest(form, std::move(contents)) : Item::unusable("a tuple of mixed types");
  }
  if (contents.size() != 1) return Item::unusable(lathe::format("a value of MindIR's attribute type {}", type));
  return type == AttributeType::kNumberType ? type_item(Item::Kind::NumberType, contents[0].type) : contents[0];
}

// The field was an enum before it was this message.
bool has_dynamic_length(const WireReader& sequence) {
  if (!sequence.has_length()) return false;
  for (WireReader in = sequence.message(); in.next();) {
    if (in.number() == 1) return in.integer() != 0;
  }
  return false;
}

std::map<std::string, std::string> read_place(WireReader in) {
  std::map<std::string, std::string> place;
  while (in.next()) {
    if (in.number() == ExternalField::kLocation) place["location"] = in.text();
    if (in.number() == ExternalField::kOffset) place["offset"] = std::to_string(in.integer());
    if (in.number() == ExternalField::kLength) place["length"] = std::to_string(in.integer());
  }
  return place;
}

}  // namespace

Named ItemReader::attribute(WireReader in, int depth) {
  if (depth > kMaxNesting) fail("tuples are nested more than {} deep", kMaxNesting);
  std::string name, form;
  int64_t type = 0;
  std::vector<Item> contents;
  bool is_dynamic = false;
  while (in.next()) {
    switch (in.number()) {
      case AttributeField::kName: name = in.text(); break;
      case AttributeField::kForm: form = in.text(); break;
      case AttributeField::kType: type = in.integer(); break;
      case AttributeField::kTensor:
      case AttributeField::kTensors: contents.push_back(tensor(in.message(), false).item); break;
      case AttributeField::kElements: contents.push_back(attribute(in.message(), depth + 1).item); break;
      case AttributeField::kSequence: is_dynamic = has_dynamic_length(in); break;
      default: read_scalars(in, contents);
    }
    if (std::ssize(contents) > kMostElements) fail("an attribute has more than {} elements", kMostElements);
  }
  if (is_dynamic) return {std::move(name), Item::unusable("a tuple of dynamic length")};
  return {std::move(name), interpret(type, form, std::move(contents))};
}

Named ItemReader::declaration(WireReader in) {
  Named declared;
  std::vector<Item> tensors;
  while (in.next()) {
    switch (in.number()) {
      case DeclarationField::kName: declared.name = in.text(); break;
      case DeclarationField::kTensor: tensors.push_back(tensor(in.message(), false).item); break;
      case DeclarationField::kTypeName: declared.item = type_named(in.text()); break;
      case DeclarationField::kType: declared.item = attribute(in.message()).item; break;
    }
  }
  if (tensors.size() == 1) declared.item = std::move(tensors[0]);
  return declared;
}

Named ItemReader::tensor(WireReader in, bool is_weight) {
  const WireReader start = in;
  Named result;
  onnx::TensorReader::Header header{.field_of = typed_field};
  bool has_elements = is_weight;
  bool is_compressed = false;
  while (in.next()) {
    switch (in.number()) {
      case TensorField::kDims: in.integers(header.dims); break;
      case TensorField::kDataType: header.data_type = in.integer(); break;
      case TensorField::kName: result.name = in.text(); break;
      case TensorField::kRaw: header.raw = in; break;
      case TensorField::kExternal: header.place = read_place(in.message()); break;
      case TensorField::kCompression: is_compressed |= in.integer() != 0; break;
      case TensorField::kQuantization: is_compressed = true; break;
      case TensorField::kFloats:
      case TensorField::kInt32s:
      case TensorField::kStrings:
      case TensorField::kInt64s:
      case TensorField::kDoubles:
      case TensorField::kUint64s: has_elements = true; break;
    }
  }
  const DataType type = element_type(header.data_type);
  header.is_external = !header.place.empty();
  if (!has_elements && !header.raw && !header.is_external) {
    result.item = type_item(Item::Kind::Type, type, std::move(header.dims));
    return result;
  }
  try {
    if (is_compressed) {
      throw Error("it is quantized or compressed", "Graphlathe does not read MindSpore Lite's packed weights",
                  "convert the model as it was before it was quantized");
    }
    if (type == DataType::Undefined) fail("MindIR's element type {} is not supported", header.data_type);
    header.data_type = static_cast<int64_t>(type);
    if (header.is_external) check_data_file(header.place["location"]);
    result.item = Item::Kind::Tensor;
    result.item.constant = tensors_.elements(header, start);
  } catch (Error& error) {
    error.node = is_weight ? lathe::format("weight {}", quote(result.name)) : "a constant";
    throw;
  }
  return result;
}

// A data file's first byte is 1 if it is little-endian.
void ItemReader::check_data_file(const std::string& location) {
  if (location.empty() || !checked_files_.insert(location).second) return;
  const SourcePtr& file = tensors_.open(location);
  std::byte first{1};
  if (file->size() > 0) file->read(0, std::span(&first, 1));
  if (first == std::byte{0}) throw_big_endian(lathe::format("the data file {}", quote(location)));
  if (first != std::byte{1}) {
    throw Error(lathe::format("the data file {} does not start as MindSpore's do", quote(location)),
                "it is encrypted, damaged or another file",
                "download it again; if it came from git, run `git lfs pull`");
  }
}

void throw_big_endian(std::string_view what) {
  throw Error(lathe::format("{} is big-endian", what), "Graphlathe reads only little-endian numbers",
              "export the model on a little-endian machine");
}

}  // namespace lathe::mindir
