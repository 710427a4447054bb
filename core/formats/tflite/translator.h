// Translates subgraphs, operator by operator.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/import/graph.h"
#include "formats/tflite/model_file.h"

namespace lathe::tflite {

class Operator;

// ONNX's ops take no complex numbers, so a complex tensor is two real ones here.
enum class Complex : uint8_t {
  Refused,
  ByParts,  // The op only moves elements, and is translated once for each part.
  Handled,
};

// How one TFLite op is translated.
struct OpRule {
  std::string_view name;
  void (*translate)(Operator&);
  std::string_view onnx = {};  // For a function that serves several ops.
  Complex complex = Complex::Refused;
};

struct RuleFamily {
  std::string_view title;
  std::span<const OpRule> rules;
};

std::span<const RuleFamily> rule_families();
// Null for an unsupported op.
const OpRule* find_rule(std::string_view name);
// The subgraphs that an operator runs.
Ints callees(const OperatorInfo& info);

// What a tensor of the file holds while its subgraph is translated.
struct Binding {
  Value* value = nullptr;  // In the type that the file gives it, so still quantized.
  Value* imaginary = nullptr;
  std::string variable;  // If it is a handle, the name of the variable.
};

// One translation of a subgraph.
struct Frame {
  const Subgraph& subgraph;
  ImportGraph& g;
  std::vector<Binding> bindings;  // One for each tensor.
};

class Translator {
 public:
  // `size` is the number of tensors and operators in the subgraphs that may be reached.
  Translator(ModelFile& file, Import& import, size_t size);

  // Adds the nodes of a subgraph to `g`, and gives its outputs.
  Values translate(int64_t subgraph, ImportGraph& g, const Values& inputs);
  // Constants join the graph at their first use. Throws an `Error` if nothing has made the tensor.
  Value* value_of(Frame& frame, int64_t tensor);

  ModelFile& file;
  Import& import;
  // Resource variables, which may be assigned only while the model is being initialized.
  std::map<std::string, Value*> variables;
  bool is_initializing = false;

 private:
  void translate_operator(Frame& frame, const OperatorInfo& info);

  uint64_t work_left_;
  int depth_ = 0;
};

// The first of the names that a converter has joined with semicolons, where it fused ops.
inline std::string_view short_name(const TensorInfo& tensor) {
  return std::string_view(tensor.name).substr(0, tensor.name.find(';'));
}

}  // namespace lathe::tflite
