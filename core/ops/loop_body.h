// Inference for a subgraph that runs many times: the body of a Loop, a Scan or a SequenceMap.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/op.h"

namespace lathe {

class LoopBody {
 public:
  // An `Error` unless the attribute `body` has that many inputs and outputs.
  LoopBody(const Inference& call, size_t input_count, size_t output_count);

  // Whether the body lies so deep among loops that it is inferred only once, as the passes of nested loops multiply.
  bool is_deep() const;
  // The outputs of one trip, without the sizes that only that trip knows.
  std::vector<Abstract> infer_trip(std::span<const Abstract> inputs);

  // Broadens the `count` inputs from `first_input` on, which the outputs from `first_output` on replace after each
  // trip, until they hold for every trip. Returns the outputs as `infer_trip` does.
  std::vector<Abstract> infer_trips(std::vector<Abstract> inputs, size_t first_input, size_t first_output,
                                    size_t count);
  // After `infer_trips`: carried value `i` after that many trips.
  Abstract carried_after(size_t i, const Dim& trips);

 private:
  struct Carried {
    Abstract initial;
    Abstract invariant;  // True before every trip and after the last.
    Abstract entering;   // The same with a symbol for each size that changes.
    Abstract leaving;    // In terms of those symbols.
  };

  bool is_outer(const Dim& dim);
  Abstract without_inner_sizes(Abstract value);
  Abstract with_symbols(Abstract value) const;
  bool broaden_carried();

  const Inference& call_;
  Graph& body_;
  std::vector<Carried> carried_;
  std::optional<std::vector<uint64_t>> outer_symbols_;
};

// An `Error` unless the graph has that many inputs and outputs.
void require_arity(const Graph& graph, size_t input_count, size_t output_count);

}  // namespace lathe
