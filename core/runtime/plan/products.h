// Matrix products and convolutions on views.
#pragma once

#include <vector>

#include "kernels/simd/window.h"
#include "runtime/plan/program.h"

namespace lathe::plan {

// The right-hand matrices of products, packed. The first `batch_rank` axes of `b` count matrices, its last counts
// columns and those between count rows. The result is [batch..., rows, columns], with strides only for the batch.
View pack(Program& program, const View& b, Index batch_rank);

// Turns small integers into the words of an integer product, which halves `axis`.
View pair_up(Program& program, const View& x, Index axis);

// NumPy's matmul, for operands of at least two axes.
View multiply(Program& program, const View& a, const View& packed, bool pairs = false);

using WindowAxes = std::vector<simd::WindowAxis>;

// Images have ONNX's axes, [batch, channels, space...], and results have their channels last in memory.
class Convolution {
 public:
  // `weights` are the dims of ONNX's weights.
  Convolution(const Program& program, WindowAxes axes, Index batch, const Indices& weights, Index groups,
              bool integers);

  // Tells apart the forms that `prepare` gives to one array of weights.
  Index form() const { return static_cast<Index>(method_) + (4 * groups_); }
  View prepare(Program& program, const View& weights) const;
  View apply(Program& program, const View& image, const View& prepared) const;

 private:
  enum class Method : uint8_t { kDepthwise, kProduct, kIntegerProduct, kWinograd };

  View depthwise(Program& program, const View& pixels, const WindowAxes& axes, const View& weights) const;
  View winograd(Program& program, const View& pixels, const WindowAxes& axes, const View& packed) const;
  View product(Program& program, View pixels, const WindowAxes& axes, const View& packed) const;

  WindowAxes axes_;
  Index groups_;
  Index filters_;
  Method method_;
};

// Here the image is the output of the window, and the result its input. At most two axes of space.
View pack_transposed(Program& program, const View& weights, Index groups);
View convolve_transposed(Program& program, const View& image, const WindowAxes& axes, const View& packed);

View pool(Program& program, const View& image, const WindowAxes& axes, simd::Pooling pooling);

}  // namespace lathe::plan
