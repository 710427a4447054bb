// The record of an op, and what its inference rule and its kernel are given.
//
// Shape inference, folding, the executor and the passes all read the record. What only one pass needs to know of
// ops stays with that pass.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "abstract/abstract.h"
#include "ir/operation.h"
#include "support/error.h"
#include "tensor/datum.h"

namespace lathe {

class Node;
struct AxisBehaviour;

// The analysis around an inference rule. The defaults serve where there is none, as when a kernel is about to run.
class InferenceHost {
 public:
  virtual ~InferenceHost() = default;
  // A size that only running reveals. Call it to bound one, or to share one between outputs: the analysis gives any
  // other unknown size a symbol by itself.
  virtual Dim fresh_size(Bounds /*bounds*/) { return {}; }
  // Notes that the op fails unless the two sizes are equal.
  virtual void learn_equal(const Dim& /*a*/, const Dim& /*b*/) {}
  // Infers a subgraph from its inputs and returns its outputs. `runs` says that it certainly runs if the node does.
  virtual std::vector<Abstract> infer_graph(Graph& graph, std::span<const Abstract> inputs, bool runs);
};

// A rule must be sound for inputs of which nothing is known, and exact for constant ones: kernels take their
// output shapes from it. It throws an `Error` only if the node cannot run, whatever the unknowns are.
struct Inference {
  bool has_input(size_t i) const { return i < inputs.size() && inputs[i] != nullptr; }
  // Unknown if omitted.
  const Abstract& input(size_t i) const;
  // The shape of an input, which must have that rank if its rank is known; else that many unknown dimensions.
  Dims shape_of(size_t i, int64_t rank) const;

  // Each output arrives with the kind and the element type that the schema implies, if any. These do nothing for an
  // output that the node lacks.
  void set_output(size_t i, Abstract value);
  void set_shape(size_t i, Shape shape);
  void set_dtype(size_t i, DataType dtype);

  // The better of two sizes that the op requires to be equal, or an `Error` about `what` if they cannot be.
  Dim require_equal(const Dim& a, const Dim& b, std::string_view what) const;

  const Operation& op;
  std::span<const Abstract* const> inputs;
  std::span<Abstract> outputs;
  InferenceHost& host;
};

// The executor around a kernel. The defaults refuse, which is what folding wants.
class EvaluationHost {
 public:
  virtual ~EvaluationHost() = default;
  virtual std::vector<Datum> run_graph(const Graph& graph, std::vector<Datum> inputs);
  // The next number of the running node's own stream, uniform in [0, 1).
  virtual double random();
};

// By the time a kernel runs, the input types have been checked against the schema and the inference rule has
// accepted the inputs. What the rule cannot see, such as an index out of range, is the kernel's to check.
struct Evaluation {
  bool has_input(size_t i) const { return i < inputs.size() && inputs[i] != nullptr; }
  // In memory, unless the op `only_reshapes`. An `Error` if omitted or no tensor.
  const Tensor& input(size_t i) const;

  // What the inference rule found. An `Error` if it could not tell.
  DataType output_dtype(size_t i) const;
  Ints output_dims(size_t i) const;
  // Sets the output to a tensor of the inferred type and shape, for the kernel to fill.
  Tensor& allocate(size_t i);
  // Narrows the values to the inferred type and shape. Like `set_output`, nothing for an output that the node lacks.
  void set_doubles(size_t i, std::span<const double> values);
  void set_integers(size_t i, std::span<const int64_t> values);
  void set_output(size_t i, Datum value);

  const Operation& op;
  std::span<const Datum* const> inputs;
  std::span<const Abstract> inferred;
  std::span<Datum> outputs;
  EvaluationHost& host;
};

// A set of inputs by position. The last bit stands for every later position too.
struct InputSet {
  uint32_t bits = 0;

  constexpr bool empty() const { return bits == 0; }
  constexpr bool contains(size_t i) const { return (bits >> (i < 31 ? i : 31) & 1) != 0; }
};

inline constexpr InputSet kFirstInput{1};
inline constexpr InputSet kAllInputs{~0U};

// How a node fares in a 16-bit float.
enum class Precision : uint8_t {
  Follows,    // As exact as its inputs.
  Gains,      // A product or convolution: much faster, and runtimes accumulate it in float32.
  Sensitive,  // Long sums, squares, exponentials or positions: needs a proven range.
};

struct OpDef {
  std::string_view name;
  std::string_view domain;
  // The record serves from this opset until the next record of the op. Small differences go by `op.opset`.
  int since = 1;

  void (*infer)(Inference&) = nullptr;
  // The plain kernel: every element type, and the same bits on every platform. Null if the op cannot run.
  void (*kernel)(Evaluation&) = nullptr;

  // Each output element depends only on the elements at its position in the broadcast inputs.
  bool elementwise = false;
  // The order of the inputs does not matter.
  bool commutative = false;
  // The output has the first input's elements in the same order.
  bool only_reshapes = false;
  // The inputs whose elements reach the outputs unchanged and unexamined; the other inputs say where they go. Every
  // output element must come from one of them. Symbolic contents are followed by running the kernel on stand-ins.
  InputSet moves;
  // Whether this node draws random numbers. Null for never.
  bool (*is_random)(const Node&) = nullptr;
  // How the op's axes follow a Transpose. Null if none can pass.
  const AxisBehaviour* axes = nullptr;
  Precision precision = Precision::Follows;
};

// Each file of ops/families defines one function that returns its records, and ops/families.inc lists those.
using OpFamily = std::span<const OpDef>;

}  // namespace lathe
