#include "formats/onnx/references.h"

#include "formats/onnx/entries.h"
#include "support/error.h"

namespace lathe::onnx {
namespace {

// Keeps the value that each field of that number names.
void keep_named(WireReader in, uint32_t field, GraphBuilder& builder) {
  while (in.next()) {
    if (in.number() == field) builder.keep(in.text());
  }
}

void keep_read_by_graph(WireReader graph, GraphBuilder& builder, int depth);

void keep_read_by_node(WireReader node, GraphBuilder& builder, int depth) {
  constexpr uint32_t kGraph = kAttributeValueFields[static_cast<size_t>(AttributeKind::Graph)];
  constexpr uint32_t kGraphs = kAttributeValueFields[static_cast<size_t>(AttributeKind::Graphs)];
  while (node.next()) {
    if (node.number() == NodeField::kInput) builder.keep(node.text());
    if (node.number() != NodeField::kAttribute) continue;
    for (WireReader in = node.message(); in.next();) {
      if (in.number() == kGraph || in.number() == kGraphs) keep_read_by_graph(in.message(), builder, depth + 1);
    }
  }
}

void keep_read_by_graph(WireReader graph, GraphBuilder& builder, int depth) {
  if (depth > kMaxNesting) fail("the subgraphs of training_info are nested more than {} deep", kMaxNesting);
  while (graph.next()) {
    if (graph.number() == GraphField::kNode) keep_read_by_node(graph.message(), builder, depth);
    if (graph.number() == GraphField::kOutput) keep_named(graph.message(), ValueInfoField::kName, builder);
  }
}

}  // namespace

void keep_quantized_values(WireReader annotation, GraphBuilder& builder) {
  while (annotation.next()) {
    if (annotation.number() == QuantizationField::kTensorName) builder.keep(annotation.text());
    if (annotation.number() == QuantizationField::kParameter) builder.keep(read_entry(annotation.message()).second);
  }
}

void keep_sharded_values(WireReader device_configuration, GraphBuilder& builder) {
  while (device_configuration.next()) {
    if (device_configuration.number() == DeviceConfigurationField::kSharding) {
      keep_named(device_configuration.message(), ShardingField::kTensorName, builder);
    }
  }
}

void keep_trained_values(WireReader training_info, GraphBuilder& builder) {
  while (training_info.next()) {
    switch (training_info.number()) {
      case TrainingField::kInitialization:
      case TrainingField::kAlgorithm: keep_read_by_graph(training_info.message(), builder, 0); break;
      case TrainingField::kInitializationBinding:
      case TrainingField::kUpdateBinding: {
        auto [initializer, result] = read_entry(training_info.message());
        builder.keep(std::move(initializer));
        builder.keep(std::move(result));
        break;
      }
    }
  }
}

bool has_training_info(const Model& model) {
  ReadWindow window(memory_source(model.extra));
  for (WireReader fields(window); fields.next();) {
    if (fields.number() == ModelField::kTrainingInfo) return true;
  }
  return false;
}

}  // namespace lathe::onnx
