// Lets a convolution or a pool do the padding of the Pad before it.
//
//   before:  p = Pad(x, [0,0,1,1, 0,0,1,1])       after:  y = Conv<pads = [1,1,1,1]>(x, w)
//            y = Conv(p, w)
#include <algorithm>
#include <cmath>

#include "ops/parameters.h"
#include "ops/window.h"
#include "passes/arithmetic/clamp.h"
#include "passes/arithmetic/quantization.h"
#include "rewrite/pass.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

std::optional<double> fill_of(const Node& pad) {
  if (pad.text("mode") != "constant") return std::nullopt;
  if (const Tensor fill = pad_value(pad)) return to_doubles(fill)[0];
  return pad.input(2) ? number_through_quantization(*pad.input(2)) : std::nullopt;
}

// Whether the reader's own padding has the effect of `fill`.
bool pads_alike(const Node& reader, double fill) {
  // Even after a Relu a fill of 0 shows: runtimes let it win over a NaN.
  if (reader.is("MaxPool")) return fill == -INFINITY;
  const Value* zero_point = reader.is("ConvInteger") || reader.is("QLinearConv") ? reader.input(2) : nullptr;
  return zero_point ? zero_point->abstract.number() == fill : fill == 0;
}

// With explicit pads. Throws an `Error` if too little is known.
Window explicit_window(const Node& reader) {
  Ints kernel = reader.integers("kernel_shape");
  if (kernel.empty()) {
    const auto weight = reader.input(reader.is("QLinearConv") ? 3 : 1)->abstract.static_shape();
    if (!weight) fail("the shape of the kernel is not known");
    kernel.assign(weight->begin() + 2, weight->end());
  }
  Window window = window_of(reader, kernel);
  if (window.padding == Padding::Explicit) return window;
  const auto sizes = to_constants(std::span(*reader.input(0)->shape()).subspan(2));
  if (!sizes) fail("its own padding depends on sizes that are not known");
  return window.resolved(*sizes);
}

void require_plain_pool(const Node& pool, const Window& window, const Ints& pads) {
  if (window.ceil_mode) fail("with ceil_mode, windows that start in its own padding are dropped");
  if (pool.output(1)) fail("its indices would change");
  const bool skips_own_pads = pool.is("AveragePool") && !pool.flag("count_include_pad");
  for (size_t i = 0; i < window.axes.size(); ++i) {
    const WindowAxis& axis = window.axes[i];
    if (skips_own_pads && axis.pad_begin + axis.pad_end > 0) fail("it does not count its own padding");
    // With a stride, runtimes give one window even if it overhangs the padding, and then count in different ways.
    if (skips_own_pads && axis.stride > 1 && !always_at_most(axis.kernel, pool.input(0)->abstract.dim(2 + i))) {
      fail("a window may be larger than its input");
    }
    if (axis.dilation != 1 || std::max(pads[i], pads[i + window.axes.size()]) >= axis.kernel) {
      fail("a window could hold nothing but padding");
    }
  }
}

Outcome absorb_pad(const Match& m, Rewriter& rw) {
  const Node& reader = *m.root;
  const Node& pad = m.node("padded");
  Value& x = *pad.input(0);
  const auto fill = fill_of(pad);
  if (!fill || !pads_alike(reader, *fill)) return rw.decline("it pads with something else");
  if (m.find("requantized")) {
    const auto before = quantization_of(x.produced_by("DequantizeLinear"));
    if (!before || before != quantization_of(&m.node("quantized")) ||
        before != quantization_of(&m.node("requantized"))) {
      return rw.decline("the padded values are rounded");
    }
  }
  const auto symbolic = pad_amounts(pad);
  const auto amounts = symbolic ? to_constants(*symbolic) : std::nullopt;
  if (!amounts || !reader.input(0)->shape()) return rw.decline("the amounts are not known");
  if (x.abstract.count() == 0) return rw.decline("the input is empty");

  const Window window = explicit_window(reader);
  const size_t rank = window.axes.size() + 2;
  if (amounts->size() != 2 * rank) return rw.decline("the ranks differ");
  Ints pads;
  for (size_t i = 0; i < amounts->size(); ++i) {
    const int64_t amount = (*amounts)[i];
    if (amount < 0 || amount > kMaxSize) return rw.decline("the Pad crops");
    if (i % rank < 2) {
      if (amount != 0) return rw.decline("the Pad adds to the batch or the channels");
      continue;
    }
    const WindowAxis& axis = window.axes[i % rank - 2];
    const int64_t own = i < rank ? axis.pad_begin : axis.pad_end;
    if (own < 0) return rw.decline("its own padding crops");
    pads.push_back(amount + own);
  }
  if (window.is_pool) require_plain_pool(reader, window, pads);
  for (size_t axis = 2; window.is_pool && axis < rank; ++axis) {
    if (!never_equal(x.abstract.dim(axis), 0)) return rw.decline("an axis may be empty, which runtimes do not pool");
  }

  Operation op = reader;
  op.remove("auto_pad");
  op.set({"pads", pads});
  if (reader.is("AveragePool")) op.set({"count_include_pad", int64_t{1}});
  Values inputs = reader.inputs();
  inputs[0] = &x;
  return rw.replace(m["y"], *rw.make_node(op, inputs).output());
}

}  // namespace

Pass absorb_pads() {
  const Pattern pad = op("Pad").as("padded");
  const Pattern requantized =
      op("DequantizeLinear", op("QuantizeLinear", pad, rest()).as("quantized"), rest()).as("requantized");
  return {
      .name = "absorb-pads",
      .summary = "Removes Pads that the next node can do for nothing",
      .rules = {{"pad-into-window", "A Pad becomes the pads of a convolution or a pool",
                 op("Conv|ConvInteger|QLinearConv|MaxPool|AveragePool", one_of({pad, requantized}), rest()).as("y"),
                 absorb_pad}},
  };
}

}  // namespace lathe
