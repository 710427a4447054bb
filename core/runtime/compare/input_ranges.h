// Which inputs a model accepts over a wider range than the default one, judged by the nodes that consume them.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace lathe {

// The channel axis, if `dims` could be those of an image or a batch of images.
std::optional<size_t> find_channel_axis(const Ints& dims);

// The magnitude that the model evidently expects of a float input, because it divides the input by about that number or
// subtracts about half of it, as in `x / 255` or `x - 127.5`. Nothing for a magnitude below 16.
std::optional<double> find_expected_magnitude(const Value& input);

// Whether no element of an integer input can reach a shape, an index, a trip count or a float matmul, so that any value
// of its type is a valid and cheap input.
bool accepts_wide_integers(const Value& input);

}  // namespace lathe
