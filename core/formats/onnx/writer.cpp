// Writes ModelProto and the graphs, functions, nodes and attributes within it.
#include <algorithm>

#include "formats/onnx.h"
#include "formats/onnx/entries.h"
#include "formats/onnx/tensors.h"
#include "formats/onnx/types.h"
#include "ir/builder.h"
#include "support/error.h"

namespace lathe {
namespace onnx {
namespace {

bool is_returned_by(const Graph& graph, const Value& value) {
  return value.is_output() &&
         std::ranges::any_of(value.uses(), [&](const Use& use) { return use.node == &graph.returns(); });
}

// Older files list each initializer as an input, which a subgraph cannot do: its inputs go by position.
int64_t ir_version_to_write(const Model& model) {
  if (model.ir_version >= kIrWithConstants) return model.ir_version;
  bool needs_constants = false;
  for_each_node(*model.graph, [&](const Node& node) {
    for (const Graph* subgraph : node.subgraphs()) needs_constants |= !subgraph->initializers().empty();
  });
  return needs_constants ? kIrWithConstants : model.ir_version;
}

Annotation annotation_of_constant(const Value& value) {
  const SparseTensor* sparse = value.sparse_initializer.get();
  const Tensor& elements = sparse ? sparse->values : value.initializer;
  return {.type = declare(Abstract::tensor(elements.dtype(), to_dims(sparse ? sparse->dims : elements.dims())))};
}

class ModelWriter {
 public:
  ModelWriter(WireWriter& out, const DataFile* data_file) : out_(out), data_file_(data_file) {}

  void write(const Model& model) {
    const int64_t ir_version = ir_version_to_write(model);
    out_.integer(ModelField::kIrVersion, ir_version);
    out_.optional_text(ModelField::kProducerName, model.producer_name);
    out_.optional_text(ModelField::kProducerVersion, model.producer_version);
    out_.optional_text(ModelField::kDomain, model.domain);
    if (model.model_version != 0) out_.integer(ModelField::kModelVersion, model.model_version);
    out_.optional_text(ModelField::kDocString, model.doc_string);
    out_.message(ModelField::kGraph, [&] { write_graph(*model.graph, ir_version < kIrWithConstants); });
    write_opsets(ModelField::kOpset, model.opsets);
    for (const auto& [key, value] : model.metadata) write_entry(out_, ModelField::kMetadata, key, value);
    for (const auto& function : model.functions)
      out_.message(ModelField::kFunction, [&] { write_function(*function); });
    out_.raw(model.extra);
  }

 private:
  void write_opsets(uint32_t field, const Opsets& opsets) {
    for (const Opset& opset : opsets) {
      out_.message(field, [&] {
        out_.optional_text(OpsetField::kDomain, opset.domain);
        out_.integer(OpsetField::kVersion, opset.version);
      });
    }
  }

  void write_value_info(uint32_t field, const Value& value, const Annotation& annotation) {
    out_.message(field, [&] {
      out_.text(ValueInfoField::kName, value.name);
      if (annotation.type) write_type(out_, ValueInfoField::kType, *annotation.type);
      out_.raw(annotation.extra);
    });
  }

  void write_graph(const Graph& graph, bool constants_are_inputs = false) {
    const Values initializers = graph.initializers();
    // Gathered on the way: a second walk over a large graph costs half as much as writing it.
    std::vector<const Value*> annotated;
    const auto gather = [&](const Values& values) {
      for (const Value* value : values) {
        if (value && value->annotation.type && !value->is_input() && !is_returned_by(graph, *value))
          annotated.push_back(value);
      }
    };
    if (!constants_are_inputs) gather(initializers);
    for (const Node& node : graph) {
      out_.message(GraphField::kNode, [&] { write_node(node); });
      gather(node.outputs());
    }
    out_.optional_text(GraphField::kName, graph.name);
    for (const Value* value : initializers) write_initializer(*value);
    for (const Value* input : graph.inputs()) write_value_info(GraphField::kInput, *input, input->annotation);
    for (const Value* value : initializers) {
      if (constants_are_inputs && !value->is_input()) {
        write_value_info(GraphField::kInput, *value, annotation_of_constant(*value));
      }
    }
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      write_value_info(GraphField::kOutput, *graph.outputs()[i], graph.output_annotations[i]);
    }
    for (const Value* value : annotated) write_value_info(GraphField::kValueInfo, *value, value->annotation);
    for (const auto& [value, annotation] : get_preserved_outer_annotations(graph)) {
      write_value_info(GraphField::kValueInfo, *value, annotation);
    }
    out_.raw(graph.extra);
  }

  void write_initializer(const Value& value) {
    if (value.sparse_initializer) {
      write_sparse(out_, GraphField::kSparseInitializer, *value.sparse_initializer, value.name,
                   value.initializer_extra);
    } else {
      write_tensor(out_, GraphField::kInitializer, value.initializer,
                   {.name = value.name, .extra = value.initializer_extra, .data_file = data_file_});
    }
  }

  void write_function(const Function& function) {
    const Graph& body = *function.body;
    out_.text(FunctionField::kName, function.name);
    for (const Value* input : body.inputs()) out_.text(FunctionField::kInput, input->name);
    for (const Value* output : body.outputs()) out_.text(FunctionField::kOutput, output->name);
    for (const Attribute& attribute : function.attributes) {
      if (attribute.kind() == AttributeKind::Undefined && attribute.extra.empty()) {
        out_.text(FunctionField::kAttribute, attribute.name);
      } else {
        write_attribute(FunctionField::kDefault, attribute, nullptr);
      }
    }
    for (const Value* value : body.initializers()) out_.message(FunctionField::kNode, [&] { write_constant(*value); });
    for (const Node& node : body) out_.message(FunctionField::kNode, [&] { write_node(node); });
    write_opsets(FunctionField::kOpset, function.opsets);
    // The checker wants this field even when it is empty.
    out_.text(FunctionField::kDomain, function.domain);
    for (const Value* value : values_of(body)) {
      if (value->annotation.type) write_value_info(FunctionField::kValueInfo, *value, value->annotation);
    }
    out_.optional_text(FunctionField::kOverload, function.overload);
    out_.raw(function.extra);
  }

  void write_constant(const Value& value) {
    out_.text(NodeField::kOutput, value.name);
    out_.text(NodeField::kOpType, "Constant");
    write_attribute(NodeField::kAttribute,
                    value.sparse_initializer ? Attribute("sparse_value", *value.sparse_initializer)
                                             : Attribute("value", value.initializer),
                    data_file_);
  }

  void write_names(uint32_t field, const Values& values) {
    for (const Value* value : values) out_.text(field, value ? std::string_view(value->name) : "");
  }

  void write_node(const Node& node) {
    write_names(NodeField::kInput, node.inputs());
    write_names(NodeField::kOutput, node.outputs());
    out_.optional_text(NodeField::kName, node.name);
    out_.text(NodeField::kOpType, node.op_type);
    // Runtimes look for external data in no other op's attributes.
    const DataFile* data_file = node.domain.empty() && node.op_type == "Constant" ? data_file_ : nullptr;
    for (const Attribute& attribute : node.attributes) write_attribute(NodeField::kAttribute, attribute, data_file);
    out_.optional_text(NodeField::kDomain, node.domain);
    out_.optional_text(NodeField::kOverload, node.overload);
    out_.raw(node.extra);
  }

  void write_attribute(uint32_t field, const Attribute& attribute, const DataFile* data_file) {
    out_.message(field, [&] {
      const size_t kind = attribute.value.index();
      out_.text(AttributeField::kName, attribute.name);
      if (attribute.reference.empty()) {
        std::visit([&](const auto& value) { write_value(kAttributeValueFields[kind], value, data_file); },
                   attribute.value);
      }
      if (kind != 0) out_.integer(AttributeField::kType, static_cast<int64_t>(kind));
      out_.optional_text(AttributeField::kReference, attribute.reference);
      out_.raw(attribute.extra);
    });
  }

  template <class T>
  void write_value(uint32_t field, const T& value, const DataFile* data_file) {
    if constexpr (std::is_same_v<T, float>) {
      out_.real(field, value);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      out_.integer(field, value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      out_.text(field, value);
    } else if constexpr (std::is_same_v<T, Tensor>) {
      write_tensor(out_, field, value, {.data_file = data_file});
    } else if constexpr (std::is_same_v<T, Graph*>) {
      out_.message(field, [&] { write_graph(*value); });
    } else if constexpr (std::is_same_v<T, SparseTensor>) {
      write_sparse(out_, field, value);
    } else if constexpr (std::is_same_v<T, Type>) {
      write_type(out_, field, value);
    } else if constexpr (std::is_same_v<T, std::vector<float>>) {
      out_.reals(field, value);
    } else if constexpr (std::is_same_v<T, Ints>) {
      out_.integers(field, value);
    } else if constexpr (!std::is_same_v<T, std::monostate>) {
      for (const auto& item : value) write_value(field, item, data_file);
    }
  }

  WireWriter& out_;
  const DataFile* data_file_;
};

}  // namespace
}  // namespace onnx

EncodedOnnx encode_onnx(const Model& model, const std::string& data_location) {
  EncodedOnnx encoded;
  const onnx::DataFile data_file{data_location, encoded.data};
  onnx::ModelWriter(encoded.model, data_location.empty() ? nullptr : &data_file).write(model);
  return encoded;
}

void write_onnx(const EncodedOnnx& encoded, Sink& sink) {
  if (encoded.model.size() > kMaxOnnxSize) {
    throw Error(
        lathe::format("the model's file would have {}", format_bytes(static_cast<double>(encoded.model.size()))),
        "no runtime reads an ONNX file of 2 GiB or more",
        "use the command, which then writes the weights to a data file");
  }
  encoded.model.write_to(sink);
}

void write_onnx(const Model& model, Sink& sink) { write_onnx(encode_onnx(model), sink); }

uint64_t onnx_size(const Model& model) { return encode_onnx(model).model.size(); }

}  // namespace lathe
