// Builds the ONNX model that an importer translates to. Each node is inferred as it is added, so a translation can ask
// for the type and the shape of any value that it has.
//
//   Import import;
//   ImportGraph& g = import.graph();
//   const std::string x = import.reserve("x"), y = import.reserve("y");  // Before other values can take the names.
//   Value* input = g.input(x, DataType::Float, Ints{-1, 3});
//   g.output(g.op("Mul", {input, g.scalar(DataType::Float, 2)}), y);
//   return import.finish("MindIR");
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/infer.h"
#include "ir/model.h"
#include "rewrite/names.h"

namespace lathe {

// Importers write ops in the form that they have at this opset. `--opset` takes the model to another.
inline constexpr int kImportOpset = 17;

class Import;

class ImportGraph {
 public:
  ImportGraph(Import& import, Graph& graph, const ImportGraph* outer = nullptr)
      : import_(import), graph_(graph), outer_(outer), depth_(outer ? outer->depth_ + 1 : 0) {}

  Graph& graph() const { return graph_; }
  // A graph for an attribute of a node of this one. Its nodes may read this one's values. Throws past `kMaxNesting`.
  ImportGraph& subgraph(std::string name);
  // Whether the value is of this graph or of one around it.
  bool sees(const Value& value) const { return &value.graph() == &graph_ || (outer_ && outer_->sees(value)); }

  // `name` is from `Import::reserve`. A negative size is dynamic, and no sizes at all are an unknown rank.
  Value* input(std::string name, DataType type, const std::optional<Ints>& sizes);
  // `name` is from `Import::reserve`. Any value in scope will do, as often as need be. It is declared as inferred,
  // unless a type is given.
  void output(Value* value, std::string name, std::optional<Type> declared = {});

  // A standard op, where a null input is omitted. Throws an `Error` if the inputs cannot suit it.
  Value* op(std::string_view op_type, Values inputs, Attributes attributes = {});
  Values op_with_outputs(size_t count, std::string_view op_type, Values inputs, Attributes attributes = {});

  // It stays as lazy as it is.
  Value* constant(Tensor tensor, std::string_view name = {});
  Value* scalar(DataType type, double number);
  // An int64 vector.
  Value* list(const Ints& numbers) { return constant(Tensor::list(numbers)); }

  // Each of these gives back `x` where there is nothing to do.
  Value* cast(Value* x, DataType type);
  Value* transpose(Value* x, Ints perm);
  Value* squeeze(Value* x, const Ints& axes);
  Value* unsqueeze(Value* x, const Ints& axes);

  // As in NumPy, 0 is a size, and one size may be -1.
  Value* reshape(Value* x, Value* sizes);
  Value* reshape(Value* x, const Ints& sizes) { return reshape(x, list(sizes)); }
  // Along one axis.
  Value* slice(Value* x, int64_t axis, int64_t start, int64_t end);
  Value* concat(Values parts, int64_t axis) { return op("Concat", std::move(parts), {{"axis", axis}}); }
  // The sizes of the axes from `first` up to `last`, as an int64 vector. They are computed even if they are known,
  // since `--input-shape` may change them before the passes fold them.
  Value* sizes(Value* x, int64_t first, int64_t last);

 private:
  Import& import_;
  Graph& graph_;
  const ImportGraph* outer_;
  int depth_;
};

class Import {
 public:
  Import();
  Import(const Import&) = delete;
  Import& operator=(const Import&) = delete;

  ImportGraph& graph() { return graphs_.front(); }

  // `name` if it is free, or else with a number. No other value will get it.
  std::string reserve(std::string_view name) { return names_.fresh(name.empty() ? "value" : name); }
  // The values that follow are named after this, such as `block1/Conv`. Call it for each op of the source.
  void set_scope(std::string_view scope);
  // Gives a node's result the name that the source has for it. Inputs, constants and outputs keep theirs.
  void rename(Value& value, std::string_view name);

  // The model, bound, without what no output needs, and marked as converted from `format`. Call it last.
  Model finish(std::string_view format);

 private:
  friend class ImportGraph;

  Model model_;
  Names names_{model_};
  Analyzer analyzer_{model_};
  std::deque<ImportGraph> graphs_;
  std::string scope_;
};

// A tensor type, with sizes as for `ImportGraph::input`.
Type tensor_type(DataType type, const std::optional<Ints>& sizes);
// These throw an `Error` if the rank is not known, or if there is no such axis. A negative axis counts from the back.
int64_t rank_of(const Value& value);
int64_t axis_of(const Value& value, int64_t axis);

}  // namespace lathe
