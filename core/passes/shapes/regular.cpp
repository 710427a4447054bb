#include "passes/shapes/regular.h"

#include <algorithm>

#include "analysis/contents.h"
#include "ops/operands.h"
#include "passes/shapes/reshapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// How many nodes are looked through.
constexpr int kMaxSteps = 8;

Tensor uniform_constant(const Tensor& tensor) {
  if (tensor.count() == 0 || tensor.count() > kMaxEvaluated || tensor.dtype() == DataType::String) return {};
  const Tensor loaded = tensor.loaded();
  const Bytes bytes = loaded.bytes();
  const size_t width = bytes.size() / static_cast<size_t>(tensor.count());
  if (!std::ranges::equal(bytes.subspan(width), bytes.first(bytes.size() - width))) return {};
  Tensor element = Tensor::allocate(tensor.dtype(), {});
  std::ranges::copy(bytes.first(width), element.mutable_bytes().begin());
  return element;
}

bool constant_counts_along(const Tensor& tensor, int64_t axis) {
  if (!is_integer(tensor.dtype()) || tensor.count() > kMaxEvaluated * kMaxRank) return false;
  const int64_t stride = element_count(std::span(tensor.dims()).subspan(axis + 1));
  int64_t position = 0;
  return std::ranges::all_of(to_integers(tensor),
                             [&](int64_t element) { return element == position++ / stride % tensor.dim(axis); });
}

// The axis of the node's first input that becomes `axis` of its output unchanged, or -1.
int64_t axis_before(const Node& node, int64_t axis) {
  const Shape& from = node.input(0)->shape();
  const Dims& to = *node.output()->shape();
  if (!from) return -1;
  if (node.is("Expand")) {
    const int64_t before = axis - (std::ssize(to) - std::ssize(*from));
    return before >= 0 && (*from)[before] == to[axis] ? before : -1;
  }
  for (const AxisGroup& group : group_axes(*from, to).value_or(std::vector<AxisGroup>())) {
    if (group.to == Ints{axis} && group.from.size() == 1) return group.from[0];
  }
  return -1;
}

}  // namespace

Tensor uniform_element(const Value& value) {
  const Value* current = &value;
  for (int step = 0; step < kMaxSteps; ++step) {
    if (current->abstract.constant && current->abstract.constant.count() <= kMaxEvaluated) {
      return uniform_constant(current->abstract.constant);
    }
    const Node* node = current->producer();
    if (!node || !node->def) return {};
    if (node->is("ConstantOfShape")) {
      const auto* fill = node->get<Tensor>("value");
      return fill ? uniform_constant(*fill) : node->has("value") ? Tensor() : Tensor::scalar(0.0F);
    }
    if (node->def->moves.bits != kFirstInput.bits) return {};
    current = node->input(0);
  }
  return {};
}

bool is_all_zeros(const Value& value) {
  const Tensor element = uniform_element(value);
  return element && std::ranges::all_of(element.bytes(), [](std::byte byte) { return byte == std::byte{0}; });
}

bool counts_along(const Value& value, int64_t axis) {
  if (value.abstract.dim(axis) == 1) return is_all_zeros(value);
  const Value* current = &value;
  for (int step = 0; step < kMaxSteps && axis >= 0; ++step) {
    if (current->abstract.constant) return constant_counts_along(current->abstract.constant, axis);
    const Node* node = current->producer();
    if (node && node->is("Range")) {
      return only_element(node->input(0)->abstract) == 0 && only_element(node->input(2)->abstract) == 1;
    }
    if (!is_reshaping(node) && !current->produced_by("Expand")) return false;
    axis = axis_before(*node, axis);
    current = node->input(0);
  }
  return false;
}

}  // namespace lathe
