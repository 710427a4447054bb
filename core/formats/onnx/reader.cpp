// Reads ModelProto and the graphs, functions, nodes and attributes within it.
#include <algorithm>
#include <map>
#include <utility>

#include "formats/onnx.h"
#include "formats/onnx/entries.h"
#include "formats/onnx/references.h"
#include "formats/onnx/tensors.h"
#include "formats/onnx/types.h"
#include "ir/builder.h"
#include "ops/registry.h"
#include "support/error.h"

namespace lathe {
namespace onnx {
namespace {

Opset read_opset(WireReader in) {
  Opset opset;
  while (in.next()) {
    if (in.number() == OpsetField::kDomain) opset.domain = standard_domain_as_empty(in.view());
    if (in.number() == OpsetField::kVersion) opset.version = in.integer();
  }
  return opset;
}

// Where a domain is imported twice, runtimes go by the last version.
void merge_repeated_domains(Opsets& opsets) {
  std::map<std::string, size_t> places;
  Opsets merged;
  for (const Opset& opset : opsets) {
    const auto [place, is_new] = places.try_emplace(opset.domain, merged.size());
    (is_new ? merged.emplace_back() : merged[place->second]) = opset;
  }
  opsets = std::move(merged);
}

using AddDeclaration = void (GraphBuilder::*)(std::string, Annotation);

void read_value_info(WireReader in, GraphBuilder& builder, AddDeclaration add) {
  std::string name;
  Annotation annotation;
  while (in.next()) {
    switch (in.number()) {
      case ValueInfoField::kName: name = in.text(); break;
      case ValueInfoField::kType: annotation.type = read_type(in.message()); break;
      default: in.copy_to(annotation.extra);
    }
  }
  (builder.*add)(std::move(name), std::move(annotation));
}

// The `AttributeKind` whose value that field holds, or 0.
size_t kind_of_field(uint32_t field) {
  const auto found = std::ranges::find(kAttributeValueFields, field);
  return found == kAttributeValueFields.end() ? 0 : static_cast<size_t>(found - kAttributeValueFields.begin());
}

bool lacks_value(const Attribute& attribute) {
  if (const auto* tensor = std::get_if<Tensor>(&attribute.value)) return !*tensor;
  if (const auto* sparse = std::get_if<SparseTensor>(&attribute.value)) return !sparse->values;
  const auto* graph = std::get_if<Graph*>(&attribute.value);
  return graph && !*graph;
}

class ModelReader {
 public:
  explicit ModelReader(const DataFiles& data_files) : tensors_(data_files) {}

  Model read(WireReader in) {
    GraphBuilder builder(*model_.graph);
    bool has_graph = false;
    while (in.next()) {
      has_graph = has_graph || in.number() == ModelField::kGraph;
      read_model_field(in, builder);
    }
    check_complete(has_graph);
    builder.finish(model_.ir_version);
    merge_repeated_domains(model_.opsets);
    model_.had_external_data = tensors_.met_external_data();
    return std::move(model_);
  }

 private:
  void read_model_field(const WireReader& in, GraphBuilder& builder) {
    switch (in.number()) {
      case ModelField::kIrVersion: model_.ir_version = in.integer(); break;
      case ModelField::kProducerName: model_.producer_name = in.text(); break;
      case ModelField::kProducerVersion: model_.producer_version = in.text(); break;
      case ModelField::kDomain: model_.domain = in.text(); break;
      case ModelField::kModelVersion: model_.model_version = in.integer(); break;
      case ModelField::kDocString: model_.doc_string = in.text(); break;
      case ModelField::kGraph: read_graph(in.message(), builder); break;
      case ModelField::kOpset: model_.opsets.push_back(read_opset(in.message())); break;
      case ModelField::kMetadata: model_.metadata.push_back(read_entry(in.message())); break;
      case ModelField::kFunction: read_function(in.message()); break;
      case ModelField::kTrainingInfo: keep_trained_values(in.message(), builder); [[fallthrough]];
      default: in.copy_to(model_.extra);
    }
  }

  // A file that was cut between two fields is sound protobuf.
  void check_complete(bool has_graph) const {
    if (has_graph && model_.ir_version > 0 && model_.ir_version < kOldestIrVersion) {
      throw Error(lathe::format("the model has IR version {}", model_.ir_version),
                  lathe::format("versions before {} do not say which opset they use", kOldestIrVersion),
                  "export it again");
    }
    const char* missing = nullptr;
    if (model_.ir_version <= 0) missing = "IR version";
    if (model_.opsets.empty()) missing = "opset";
    if (!has_graph) missing = "graph";
    if (!missing) return;
    throw Error("the file is incomplete, or no ONNX model", lathe::format("it has no {}", missing),
                "download or export it again");
  }

  void read_graph(WireReader in, GraphBuilder& builder) {
    while (in.next()) {
      switch (in.number()) {
        case GraphField::kNode: read_node(in.message(), builder); break;
        case GraphField::kName: builder.graph().name = in.text(); break;
        case GraphField::kInput: read_value_info(in.message(), builder, &GraphBuilder::add_input); break;
        case GraphField::kOutput: read_value_info(in.message(), builder, &GraphBuilder::add_output); break;
        case GraphField::kValueInfo: read_value_info(in.message(), builder, &GraphBuilder::add_value_info); break;
        case GraphField::kInitializer: {
          auto [tensor, name, extra] = tensors_.dense(in.message());
          builder.add_initializer(std::move(name), std::move(tensor), std::move(extra));
          break;
        }
        case GraphField::kSparseInitializer: {
          auto [tensor, name, extra] = tensors_.sparse(in.message());
          builder.add_sparse_initializer(std::move(name), std::move(tensor), std::move(extra));
          break;
        }
        case GraphField::kQuantization: keep_quantized_values(in.message(), builder); [[fallthrough]];
        default: in.copy_to(builder.graph().extra);
      }
    }
  }

  Graph* read_subgraph(const WireReader& in, GraphBuilder& outer) {
    GraphBuilder& builder = outer.add_subgraph();
    read_graph(in, builder);
    return &builder.graph();
  }

  void read_function(WireReader in) {
    Function& function = *model_.functions.emplace_back(std::make_unique<Function>());
    function.body = &model_.arena->add_graph();
    GraphBuilder builder(*function.body);
    while (in.next()) {
      switch (in.number()) {
        case FunctionField::kName: function.name = in.text(); break;
        case FunctionField::kDomain: function.domain = standard_domain_as_empty(in.view()); break;
        case FunctionField::kOverload: function.overload = in.text(); break;
        case FunctionField::kInput: builder.add_input(in.text()); break;
        case FunctionField::kOutput: builder.add_output(in.text()); break;
        case FunctionField::kAttribute: function.attributes.emplace_back(in.text()); break;
        case FunctionField::kDefault: read_attribute(in.message(), function.attributes.emplace_back(), builder); break;
        case FunctionField::kNode: read_node(in.message(), builder); break;
        case FunctionField::kOpset: function.opsets.push_back(read_opset(in.message())); break;
        case FunctionField::kValueInfo: read_value_info(in.message(), builder, &GraphBuilder::add_value_info); break;
        default: in.copy_to(function.extra);
      }
    }
    merge_repeated_domains(function.opsets);
    builder.finish(kIrWithConstants);
  }

  void read_node(WireReader in, GraphBuilder& builder) {
    Operation operation;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::string name;
    Extra extra;
    while (in.next()) {
      switch (in.number()) {
        case NodeField::kInput: inputs.emplace_back(in.view()); break;
        case NodeField::kOutput: outputs.emplace_back(in.view()); break;
        case NodeField::kName: name = in.view(); break;
        case NodeField::kOpType: operation.op_type = in.view(); break;
        case NodeField::kDomain: operation.domain = standard_domain_as_empty(in.view()); break;
        case NodeField::kOverload: operation.overload = in.view(); break;
        case NodeField::kAttribute: read_attribute(in.message(), operation.attributes.emplace_back(), builder); break;
        case NodeField::kDeviceConfiguration: keep_sharded_values(in.message(), builder); [[fallthrough]];
        default: in.copy_to(extra);
      }
    }
    Node& node = builder.add_node(std::move(operation), inputs, std::move(outputs));
    node.name = std::move(name);
    node.extra = std::move(extra);
  }

  // The kind comes last in a file, so the fields are walked twice.
  void read_attribute(const WireReader& start, Attribute& attribute, GraphBuilder& builder) {
    uint64_t declared = 0;
    size_t implied = 0;  // Some writers leave out the kind.
    for (WireReader in = start; in.next();) {
      switch (in.number()) {
        case AttributeField::kName: attribute.name = in.view(); break;
        case AttributeField::kReference: attribute.reference = in.view(); break;
        case AttributeField::kType: declared = static_cast<uint64_t>(in.integer()); break;
        default: implied = std::max(implied, kind_of_field(in.number()));
      }
    }
    // An attribute of a newer kind than ours stays whole in `extra`.
    const bool is_known = declared < kAttributeValueFields.size();
    const size_t kind = declared == 0 ? implied : static_cast<size_t>(is_known ? declared : 0);
    attribute.value = blank_value(static_cast<AttributeKind>(kind));
    for (WireReader in = start; in.next();) {
      if (in.number() == AttributeField::kName || in.number() == AttributeField::kReference) continue;
      if (in.number() == kAttributeValueFields[kind] && attribute.reference.empty()) {
        read_attribute_value(in, attribute, builder);
      } else if (!is_known || (in.number() != AttributeField::kType && kind_of_field(in.number()) == 0)) {
        in.copy_to(attribute.extra);
      }
    }
    if (attribute.reference.empty() && lacks_value(attribute))
      fail("the attribute {} has no value", quote(attribute.name));
  }

  void read_attribute_value(const WireReader& in, Attribute& attribute, GraphBuilder& builder) {
    using std::get;
    using std::vector;
    AttributeValue& value = attribute.value;
    switch (attribute.kind()) {
      case AttributeKind::Undefined: break;
      case AttributeKind::Float: get<float>(value) = in.real(); break;
      case AttributeKind::Int: get<int64_t>(value) = in.integer(); break;
      case AttributeKind::String: get<std::string>(value) = in.view(); break;
      case AttributeKind::Tensor: get<Tensor>(value) = tensors_.dense(in.message()).tensor; break;
      case AttributeKind::Graph: get<Graph*>(value) = read_subgraph(in.message(), builder); break;
      case AttributeKind::SparseTensor: get<SparseTensor>(value) = tensors_.sparse(in.message()).tensor; break;
      case AttributeKind::Type: get<Type>(value) = read_type(in.message()); break;
      case AttributeKind::Floats: in.reals(get<vector<float>>(value)); break;
      case AttributeKind::Ints: in.integers(get<Ints>(value)); break;
      case AttributeKind::Strings: get<vector<std::string>>(value).push_back(in.text()); break;
      case AttributeKind::Tensors: get<vector<Tensor>>(value).push_back(tensors_.dense(in.message()).tensor); break;
      case AttributeKind::Graphs: get<vector<Graph*>>(value).push_back(read_subgraph(in.message(), builder)); break;
      case AttributeKind::Types: get<vector<Type>>(value).push_back(read_type(in.message())); break;
      case AttributeKind::SparseTensors:
        get<vector<SparseTensor>>(value).push_back(tensors_.sparse(in.message()).tensor);
        break;
    }
  }

  Model model_;
  TensorReader tensors_;
};

}  // namespace
}  // namespace onnx

Model read_onnx(const SourcePtr& source, const DataFiles& data_files) {
  ReadWindow window(source);
  Model model = onnx::ModelReader(data_files).read(WireReader(window));
  bind_ops(model);
  return model;
}

}  // namespace lathe
