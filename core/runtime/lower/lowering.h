// Turns nodes into steps on views, for the ops that have a tuned path.
//
// Views hold floats. So do those of narrower types, whose every value a float has: float16 and bfloat16, which are
// rounded after each op, booleans and small integers. A tuned path may always decline, and then the plain kernel runs,
// which is also the one to report what is wrong with a node.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/op.h"
#include "runtime/plan/arrays.h"
#include "runtime/schedule.h"

namespace lathe::plan {

// A value while a plan is being made. It is a constant, or in its slot, or in a view, or several of these.
struct Planned {
  Slot* slot = nullptr;
  Abstract known;
  std::optional<View> view;
  bool is_in_slot = false;
};

// A view for each output that the node has, or an empty list if it has no tuned path.
std::vector<std::optional<View>> lower(const Node& node, const Inference& call, std::span<Planned* const> inputs,
                                       Program& program);

// Adds a step that fills the value's slot from its view.
void store(Program& program, const Planned& value);

bool is_real(DataType type);
bool fits_view(DataType type);
Indices to_indices(const Ints& values);

// Declines the node unless `condition` holds. For rare cases: it throws.
void require(bool condition);

// The first number of the forms in which weights are kept.
enum Form : uint8_t { kMatrix, kTransposedMatrix, kIntegerMatrix, kFilters, kTransposedFilters, kGates };

// One node on its way. A tuned path that sets no output has declined.
class Lowering {
 public:
  Lowering(const Node& node, const Inference& call, std::span<Planned* const> inputs, Program& program)
      : node(node), call(call), program(program), outputs(call.outputs.size()), inputs_(inputs) {}

  bool has_input(size_t i) const { return call.has_input(i); }
  bool has_view(size_t i) const { return inputs_[i]->view.has_value(); }
  DataType dtype(size_t i) const { return call.input(i).dtype; }
  Indices dims(size_t i) const { return to_indices(*call.input(i).static_shape()); }
  Indices output_dims(size_t i = 0) const { return to_indices(*call.outputs[i].static_shape()); }
  DataType output_dtype() const { return call.outputs[0].dtype; }
  // The attribute that names an axis of the first input.
  Index axis(std::string_view name = "axis") const;

  // These decline an input that is empty, or whose type does not fit a view.
  View input(size_t i);
  // Broadcast to `dims`, if it can be.
  View spread(size_t i, const Indices& dims);
  // An input with one element for each position of `axis`, or just one, ready to broadcast over `dims`.
  View along(size_t i, const Indices& dims, Index axis);
  // `make(input(i))`. For a weight it is made once for all plans, and kept under `form`, without the weight itself.
  // `make` may also read the input `other`.
  View prepared(size_t i, Indices form, const std::function<View(const View&)>& make, std::optional<size_t> other = {});

  // Gives an input that is in no view when a step runs.
  std::function<const Tensor&()> tensor(size_t i) const;

  View map(Code code, std::vector<View> operands, Parameters parameters = {}) {
    return program.map(code, std::move(operands), parameters);
  }
  View affine(const View& x, float scale, float shift = Parameters().q) {
    return map(Code::kAffine, {x}, {scale, shift});
  }
  // The nearest values of a real type.
  View round_to(DataType type, const View& x);

  void set(const View& output) { outputs[0] = output; }

  const Node& node;
  const Inference& call;
  Program& program;
  std::vector<std::optional<View>> outputs;

 private:
  View load(size_t i);

  std::span<Planned* const> inputs_;
};

// Rounds `x`, shifts it by a zero point and holds it within the type of the node's first output.
View to_levels(Lowering& op, const View& x, const View& zero);

// Which nodes of an op are offered to its tuned path.
enum class Takes : uint8_t {
  Reals,   // Those with a real result, which is then rounded to its type.
  Arrays,  // Those whose first input is real, or in a view already.
  All,
};

struct TunedOp {
  std::string_view name;
  void (*lower)(Lowering&);
  Takes takes = Takes::Reals;
  std::string_view domain;
};

using TunedOps = std::span<const TunedOp>;

// Null if the op has no tuned path.
const TunedOp* find_tuned_op(std::string_view domain, std::string_view name);

// Each is defined in the file of its name.
TunedOps attention_paths();
TunedOps elementwise_paths();
TunedOps movement_paths();
TunedOps product_paths();
TunedOps quantization_paths();
TunedOps recurrent_paths();
TunedOps sampling_paths();
TunedOps statistics_paths();

}  // namespace lathe::plan
