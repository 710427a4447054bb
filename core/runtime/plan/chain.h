// Elementwise operations that will run as one sweep, alone or as the epilogue of a product or a convolution.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/simd/epilogue.h"
#include "runtime/plan/view.h"

namespace lathe::plan {

using simd::Code;
using simd::Parameters;

// An array as a chain reads it: in the order in which the chain's results lie in memory.
struct Operand {
  explicit Operand(const View& view) : buffer(view.buffer), offset(view.offset), loops(loops_over(view)) {}

  bool is_whole() const;
  friend bool operator==(const Operand&, const Operand&) = default;

  BufferPtr buffer;
  Index offset;
  std::vector<Stride> loops;
};

struct Link {
  Code code;
  std::vector<Operand> operands;
  Parameters parameters;
  BufferPtr result;
};

class Chain {
 public:
  explicit Chain(Index count) : count_(count) {}
  // The epilogue of a kernel that fills `sums`, a matrix with that many columns.
  Chain(BufferPtr sums, Index columns);

  bool is_epilogue() const { return sums_ != nullptr; }
  Index count() const { return count_; }

  // Adds a link, and returns the buffer that will hold its result, which may be an earlier link's. Null if one sweep
  // cannot do it with the rest.
  BufferPtr append(Link link);

  // Once every later step has marked what it reads: drops the links that nothing needs, and moves what it can into
  // the kernel's registers. False if nothing is needed at all.
  bool trim();
  std::vector<BufferPtr> reads() const;
  std::vector<BufferPtr> writes() const;

  // Once the buffers have their places.
  void bind();
  float* sums() const { return sums_target_->data; }
  const simd::Epilogue& epilogue() const { return epilogue_; }

 private:
  const Link* definition(const Operand& operand) const;
  bool makes(const BufferPtr& buffer) const;
  bool fits(const Link& link);
  BufferPtr simplify(Link& link) const;

  Indices dims() const;
  std::optional<std::vector<float>> column_constants(const Operand& operand) const;
  bool absorb(const Link& link);
  bool absorb_affine(const std::vector<float>& scale, const std::vector<float>& bias);

  Index count_;
  Indices cuts_;  // Sorted: the number of elements within each loop that some operand needs.
  std::vector<Link> links_;
  size_t value_count_ = 1;

  BufferPtr sums_;  // As the kernel stores them, after what it has absorbed.
  BufferPtr sums_target_;
  Index columns_ = 0;
  simd::Array scale_;
  simd::Array bias_;
  std::optional<Operand> residual_;
  simd::Epilogue epilogue_;
  std::unique_ptr<simd::Sweep> sweep_;
};

}  // namespace lathe::plan
