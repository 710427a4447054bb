// Einsum, as one batched matrix product after another.
#include "ops/einsum.h"

#include <algorithm>
#include <array>
#include <map>

#include "kernels/matrix_product.h"
#include "kernels/strided.h"
#include "ops/op.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Equal letters only have to broadcast, since ONNX Runtime lets a size of 1 stand for any.
using LabelSizes = std::map<int64_t, Dim>;

void note_sizes(LabelSizes& sizes, const Ints& labels, const Dims& dims) {
  for (size_t i = 0; i < labels.size(); ++i) {
    Dim& size = sizes.try_emplace(labels[i], 1).first->second;
    const std::optional<Dim> common = broadcast(size, dims[i]);
    if (!common) fail("axes with the same label have the sizes {} and {}", size, dims[i]);
    size = *common;
  }
}

void infer_einsum(Inference& call) {
  Ints ranks;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.input(i).shape) return;
    ranks.push_back(*call.input(i).rank());
  }
  const EinsumEquation equation = parse_einsum(call.op.text("equation"), ranks);
  LabelSizes sizes;
  for (size_t i = 0; i < ranks.size(); ++i) note_sizes(sizes, equation.inputs[i], *call.input(i).shape);
  Dims dims;
  for (const int64_t label : equation.output) dims.push_back(sizes[label]);
  call.set_shape(0, std::move(dims));
}

Ints joined(Ints a, const Ints& b, const Ints& c = {}) {
  a.insert(a.end(), b.begin(), b.end());
  a.insert(a.end(), c.begin(), c.end());
  return a;
}

struct Operand {
  Tensor tensor;
  Ints labels;
};

class Contraction {
 public:
  explicit Contraction(LabelSizes sizes) : sizes_(std::move(sizes)) {}

  // With its axes in the order of `labels`. A repeated label gives the diagonal, and a missing one is broadcast.
  Tensor arrange(const Operand& operand, const Ints& labels) const {
    const Ints own = broadcast_strides(operand.tensor.dims(), operand.tensor.rank());
    Strided from{0, Ints(labels.size())};
    for (size_t i = 0; i < labels.size(); ++i) {
      for (size_t axis = 0; axis < own.size(); ++axis)
        from.strides[i] += operand.labels[axis] == labels[i] ? own[axis] : 0;
    }
    return read_strided(operand.tensor, from, dims_of(labels));
  }

  // The product of the two, summed over the labels that are not `needed`.
  Operand contract(const Operand& a, const Operand& b, const Ints& needed) const {
    Ints batch, rows, columns, summed;
    for (const auto& [label, size] : sizes_) {
      const bool in_a = std::ranges::contains(a.labels, label), in_b = std::ranges::contains(b.labels, label);
      if (!in_a && !in_b) continue;
      (!std::ranges::contains(needed, label) ? summed : in_a && in_b ? batch : in_a ? rows : columns).push_back(label);
    }
    const auto count = [&](const Ints& labels) { return element_count(dims_of(labels)); };
    const Tensor product =
        wide_matmul(arrange(a, joined(batch, rows, summed)).reshaped({count(batch), count(rows), count(summed)}),
                    arrange(b, joined(batch, summed, columns)).reshaped({count(batch), count(summed), count(columns)}),
                    {count(batch), count(rows), count(columns)});
    const Ints labels = joined(batch, rows, columns);
    return {product.reshaped(dims_of(labels)), labels};
  }

  // Sums what only this operand has before a product would repeat it.
  Operand reduce(const Operand& operand, const Ints& needed) const {
    if (std::ranges::all_of(operand.labels, [&](int64_t label) { return std::ranges::contains(needed, label); }))
      return operand;
    return contract({scalar_of(operand.tensor.dtype(), 1)}, operand, needed);
  }

 private:
  Ints dims_of(const Ints& labels) const {
    Ints dims;
    for (const int64_t label : labels) dims.push_back(sizes_.at(label).value());
    return dims;
  }

  LabelSizes sizes_;
};

void run_einsum(Evaluation& call) {
  Ints ranks;
  for (size_t i = 0; i < call.inputs.size(); ++i) ranks.push_back(call.input(i).rank());
  const EinsumEquation equation = parse_einsum(call.op.text("equation"), ranks);
  LabelSizes sizes;
  for (size_t i = 0; i < ranks.size(); ++i) note_sizes(sizes, equation.inputs[i], to_dims(call.input(i).dims()));
  const Contraction contraction(std::move(sizes));

  Operand result;
  for (size_t i = 0; i < ranks.size(); ++i) {
    Ints needed = equation.output;
    for (size_t later = i + 1; later < ranks.size(); ++later)
      needed = joined(std::move(needed), equation.inputs[later]);
    const Operand next = contraction.reduce({call.input(i), equation.inputs[i]}, joined(needed, result.labels));
    result = i == 0 ? next : contraction.contract(result, next, needed);
  }
  call.set_output(0, cast(contraction.arrange(result, equation.output), call.output_dtype(0)));
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Einsum", .infer = infer_einsum, .kernel = run_einsum, .precision = Precision::Gains},
});

}  // namespace

OpFamily einsum_ops() { return kOps; }

}  // namespace lathe
