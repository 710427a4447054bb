// Ops that keep some of the elements, so that the size of the result depends on the data.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/arrange.h"
#include "kernels/strided.h"
#include "ops/common.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

Ints nonzero_positions(const Tensor& tensor) {
  const bool is_text = tensor.dtype() == DataType::String;
  const std::vector<double> values = is_text ? std::vector<double>() : to_doubles(tensor);
  Ints positions;
  for (int64_t i = 0; i < tensor.count(); ++i) {
    if (is_text ? !tensor.strings()[i].empty() : values[i] != 0) positions.push_back(i);
  }
  return positions;
}

// A scalar gives no rows by the specification, and one in ONNX Runtime, which the kernel follows.
void infer_non_zero(Inference& call) {
  const int64_t rank = call.input(0).rank().value_or(0);
  call.set_shape(0, Dims{rank == 0 ? Dim() : rank, fresh_size_up_to(call, call.input(0).count())});
}

void run_non_zero(Evaluation& call) {
  const Tensor& data = call.input(0);
  const Ints dims = data.rank() == 0 ? Ints{1} : data.dims();
  const Ints strides = strides_of(dims);
  const Ints positions = nonzero_positions(data);
  Ints coordinates;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    for (const int64_t position : positions) coordinates.push_back(position / strides[axis] % dims[axis]);
  }
  call.set_output(0, Tensor::of({std::ssize(dims), std::ssize(positions)}, coordinates));
}

// Without the attribute `axis`, Compress and Unique work on the flattened input.
Dim candidate_count(const Inference& call) {
  return call.op.has("axis") ? call.input(0).dim(call.op.integer("axis")) : call.input(0).count();
}

Shape filtered_shape(const Inference& call, const Dim& count) {
  return call.op.has("axis") ? with_size(call.input(0).shape, call.op.integer("axis"), count) : Dims{count};
}

struct Candidates {
  Tensor data;
  int64_t axis;
};

Candidates candidates(const Evaluation& call) {
  const Tensor& data = call.input(0);
  if (!call.op.has("axis")) return {data.reshaped({data.count()}), 0};
  return {data, normalize_axis(call.op.integer("axis"), data.rank())};
}

void infer_compress(Inference& call) {
  const Dim size = candidate_count(call);
  const Tensor& condition = call.input(1).constant;
  const bool is_decided = condition && condition.count() <= kMaxElements && always_at_most(condition.count(), size);
  call.set_shape(
      0, filtered_shape(call, is_decided ? std::ssize(nonzero_positions(condition)) : fresh_size_up_to(call, size)));
}

void run_compress(Evaluation& call) {
  const Candidates from = candidates(call);
  Ints positions = nonzero_positions(call.input(1));
  // ONNX Runtime ignores a condition's excess.
  std::erase_if(positions, [&](int64_t position) { return position >= from.data.dim(from.axis); });
  call.set_output(0, take(from.data, from.axis, std::move(positions)));
}

void infer_unique(Inference& call) {
  const Dim size = candidate_count(call);
  const Dim count = fresh_size_up_to(call, size);
  call.set_shape(0, filtered_shape(call, count));
  call.set_shape(1, Dims{count});
  call.set_shape(2, Dims{size});
  call.set_shape(3, Dims{count});
}

// Orders the slices of a tensor along an axis as words, with NaN last and equal to itself.
class SliceOrder {
 public:
  SliceOrder(const Tensor& data, int64_t axis) {
    Ints perm(data.dims().size());
    std::iota(perm.begin(), perm.end(), 0);
    std::rotate(perm.begin(), perm.begin() + axis, perm.begin() + axis + 1);
    rows_ = transpose(data, perm);
    width_ = count_from(rows_, 1);
    if (is_float(data.dtype())) {
      reals_ = to_doubles(rows_);
    } else if (data.dtype() != DataType::String) {
      integers_ = to_integers(rows_);
    }
  }

  bool precedes(int64_t a, int64_t b) const {
    for (int64_t i = 0; i < width_; ++i) {
      if (is_less(a * width_ + i, b * width_ + i)) return true;
      if (is_less(b * width_ + i, a * width_ + i)) return false;
    }
    return false;
  }

 private:
  bool is_less(int64_t a, int64_t b) const {
    if (!reals_.empty()) return !std::isnan(reals_[a]) && (std::isnan(reals_[b]) || reals_[a] < reals_[b]);
    if (integers_.empty()) return rows_.strings()[a] < rows_.strings()[b];
    if (rows_.dtype() != DataType::Uint64) return integers_[a] < integers_[b];
    return static_cast<uint64_t>(integers_[a]) < static_cast<uint64_t>(integers_[b]);
  }

  Tensor rows_;
  int64_t width_ = 0;
  std::vector<double> reals_;
  Ints integers_;
};

void run_unique(Evaluation& call) {
  const auto [data, axis] = candidates(call);
  const SliceOrder order(data, axis);
  Tensor inverse = Tensor::allocate(DataType::Int64, {data.dim(axis)});
  const std::span<int64_t> groups = inverse.mutable_values<int64_t>();
  Ints sorted(groups.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, [&](int64_t a, int64_t b) { return order.precedes(a, b); });

  // A group of equal slices goes by its first member, until the groups have their final order.
  Ints firsts;
  for (const int64_t slice : sorted) {
    if (firsts.empty() || order.precedes(firsts.back(), slice)) firsts.push_back(slice);
    groups[slice] = firsts.back();
  }
  if (!call.op.flag("sorted")) std::ranges::sort(firsts);
  Ints numbers(groups.size());
  for (int64_t i = 0; i < std::ssize(firsts); ++i) numbers[firsts[i]] = i;
  Ints counts(firsts.size());
  for (int64_t& group : groups) ++counts[group = numbers[group]];

  call.set_output(0, take(data, axis, firsts));
  call.set_output(1, Tensor::list(firsts));
  call.set_output(2, inverse);
  call.set_output(3, Tensor::list(counts));
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "NonZero", .infer = infer_non_zero, .kernel = run_non_zero},
    {.name = "Compress", .infer = infer_compress, .kernel = run_compress, .moves = kFirstInput},
    {.name = "Unique", .infer = infer_unique, .kernel = run_unique},
});

}  // namespace

OpFamily filter_ops() { return kOps; }

}  // namespace lathe
