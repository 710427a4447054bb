// Running a graph node by node with the plain kernels, with every value in view.
#pragma once

#include <functional>
#include <vector>

#include "ir/model.h"
#include "ops/op.h"

namespace lathe::fuzz {

// A trial is one set of sizes and elements. A graph is made to run in the first two; it may reject the others, which
// have sizes of 1 and 0 and, in the last, different sizes for axes of one name.
inline constexpr int kSureTrials = 2;
inline constexpr int kTrials = 5;

// Depends only on the input's name and declaration, so that it stays the same while a graph is shrunk.
Tensor sample(const Value& input, int trial);

class Tracer final : private EvaluationHost {
 public:
  // For a local function, only without attributes or omitted inputs.
  std::vector<Datum> run_graph(const Graph& graph, std::vector<Datum> inputs) override;
  void run_node(const Node& node);

  void set(const Value& value, Datum datum);
  const Datum& operator[](const Value& value) const { return data_.at(value.id()); }

  // Called whenever a value is set.
  std::function<void(const Value&, const Datum&)> observe;

 private:
  std::vector<Datum> data_;
};

// Whether it is finite and so small that rounding errors stay far below the tolerance.
bool is_moderate(const Datum& datum);

}  // namespace lathe::fuzz
