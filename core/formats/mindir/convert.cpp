// The interface of a converted model, around the translation of its graphs.
#include <algorithm>
#include <array>
#include <utility>

#include "formats/mindir.h"
#include "formats/mindir/translator.h"
#include "support/error.h"

namespace lathe {
namespace mindir {
namespace {

// The ciphers, in the order of the first byte.
constexpr auto kCiphers = std::to_array<std::string_view>({"AES-GCM", "AES-CBC", "SM4-CBC"});

std::optional<std::string_view> cipher_of(std::string_view head) {
  constexpr size_t kFirstByte = 0xD8;
  if (head.empty() || !head.substr(1).starts_with("\x5E\x3A\x7F")) return std::nullopt;
  const size_t index = static_cast<unsigned char>(head[0]) - kFirstByte;
  return index < kCiphers.size() ? std::optional(kCiphers[index]) : std::nullopt;
}

void refuse_encrypted(const Source& source) {
  const std::string head = read_range(source, 0, std::min<uint64_t>(source.size(), 4));
  if (const auto cipher = cipher_of(head)) {
    throw Error("the MindIR file is encrypted", lathe::format("it was exported with a key, for {}", *cipher),
                "export the model again without enc_key");
  }
}

// A tuple becomes an input for each of its elements.
Item add_input(Import& import, const std::string& name, const Item& type) {
  if (type.kind == Item::Kind::None || type.kind == Item::Kind::Monad) return type;
  if (type.kind == Item::Kind::Tuple) {
    std::vector<Item> elements;
    for (const Item& element : type.elements()) {
      elements.push_back(add_input(import, lathe::format("{}_{}", name, elements.size()), element));
    }
    return Item::tuple(std::move(elements));
  }
  if (type.type == DataType::Undefined) fail("the input {} has a type that ONNX lacks", quote(name));
  Value* input = import.graph().input(import.reserve(name), type.type, type.sizes);
  return type.kind == Item::Kind::NumberType ? Item::number(input) : input;
}

void add_outputs(Import& import, const Item& result, const Item& type) {
  auto outputs = leaves(result);
  auto types = leaves(type);
  if (types.size() != outputs.size()) types.clear();
  const auto is_output = [](const Item* item) {
    return item->kind != Item::Kind::None && item->kind != Item::Kind::Monad;
  };
  const auto count = std::ranges::count_if(outputs, is_output);
  if (count == 0) fail("the MindIR model returns nothing");
  ImportGraph& g = import.graph();
  import.set_scope({});
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!is_output(outputs[i])) continue;
    if (!outputs[i]->is_data()) fail("an output of the MindIR model is {}", *outputs[i]);
    Value* value = outputs[i]->in(g);
    std::optional<Type> declared;
    if (!value->shape() && !types.empty()) declared = tensor_type(value->dtype(), types[i]->sizes);
    const std::string name = count == 1 ? "output" : lathe::format("output_{}", g.graph().outputs().size());
    g.output(value, import.reserve(name), std::move(declared));
  }
}

}  // namespace
}  // namespace mindir

// The first field is a version as text, such as "0.1.1" or "1.1". In ONNX it is a number, which has another tag.
bool is_mindir(std::string_view head) {
  constexpr char kTag = '\n', kLongestVersion = 8;
  if (mindir::cipher_of(head)) return true;
  return head.size() > 2 && head[0] == kTag && head[1] > 0 && head[1] <= kLongestVersion && head[2] >= '0' &&
         head[2] <= '9';
}

Model read_mindir(const SourcePtr& source, const DataFiles& data_files) {
  mindir::refuse_encrypted(*source);
  const mindir::File file = mindir::read_file(source, data_files);
  const mindir::FileGraph& main = file.graphs[0];
  Import import;
  mindir::Translator translator(file, import);
  std::vector<mindir::Item> inputs;
  inputs.reserve(main.inputs.size());
  for (const mindir::Named& input : main.inputs) {
    inputs.push_back(mindir::add_input(import, std::string(mindir::short_name(input.name)), input.item));
  }
  mindir::add_outputs(import, translator.translate(inputs), main.outputs[0].item);
  Model model = import.finish("MindIR");
  model.had_external_data = file.has_data_files;
  return model;
}

}  // namespace lathe
