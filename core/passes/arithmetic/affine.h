// Chains of Add, Sub, Mul, Div, Neg and BatchNormalization with constants, seen as one map `x * scale + shift`.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace lathe {

// What a rewrite may add to the file without asking: about what the nodes that it removes took.
inline constexpr int64_t kSpareBytes = 256;

struct Affine {
  // The terms of one channel.
  struct Terms {
    double scale = 1;
    double shift = 0;
    // The largest shift that a later step has worked on, in units of the output.
    double carried = 0;
  };

  bool is_scalar() const { return channels.size() == 1; }
  const Terms& at(size_t channel) const { return channels[is_scalar() ? 0 : channel]; }
  bool scales() const;
  // By more than zero.
  bool shifts() const;
  // One number for each of `count` channels.
  std::vector<double> scales_of(size_t count) const;
  std::vector<double> shifts_of(size_t count) const;

  Value* input = nullptr;
  Value* output = nullptr;
  size_t node_count = 1;
  // Whether a step adds something, be it zero.
  bool adds = false;
  // Of the channels, counted from the back. Means nothing for a scalar map.
  int64_t axis = -1;
  std::vector<Terms> channels;
};

// The ops that may be a step, as a pattern names them.
inline constexpr std::string_view kAffineOps = "Add|Sub|Mul|Div|Neg|BatchNormalization";

// The contents of a constant that is no part of a Q/DQ group, or else no tensor.
Tensor plain_constant(const Value* value);

// The node as one step, if it keeps the shape of its input and no runtime fuses it with others.
std::optional<Affine> affine_step(const Node& node);
// The step that makes `value`, if it multiplies or divides by one number.
std::optional<Affine> scalar_scale(const Value& value);

// Both in turn, unless they vary along different axes or a single map would lose something.
std::optional<Affine> compose(const Affine& first, const Affine& second);

// In place of an axis, asks for a chain of scalars.
inline constexpr int64_t kNoAxis = 0;

// The longest chain that starts with `first`, or that ends in `value`, within which nothing else reads a value and
// no step loses what a single map would keep. It varies only along `axis`, if that is given.
std::optional<Affine> affine_chain_from(const Node& first, std::optional<int64_t> axis = {});
std::optional<Affine> affine_chain_to(const Value& value, std::optional<int64_t> axis = {});

// How large a term may be whose rounding error reaches a result of the size of 1.
double cancellation_limit(DataType type);
// Whether the map may lose more than a few last bits where the input is close to a shift that the chain took off first.
bool risks_cancellation(const Affine& chain);

// The smallest positive number that `type` stores with full precision.
double get_min_normal(DataType type);
// Throws an `Error` if the scale of a channel would lose precision as a constant of the chain's type.
void require_normal_scales(const Affine& chain);

// A constant of that type. Throws an `Error` if a number is not finite there.
Tensor finite_tensor(DataType type, Ints dims, const std::vector<double>& numbers);

}  // namespace lathe
