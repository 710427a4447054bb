// A Slice, a part of a Split and a Gather of neighbours all take a range of one axis. This sees them alike.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/parameters.h"
#include "rewrite/rewriter.h"

namespace lathe {

struct Cut {
  Value* source;
  int64_t axis;
  Dim first;
  Dim count;
  bool drops_axis = false;  // The range has one element, and the result lacks the axis.
};

std::optional<Cut> cut_of(const Value& value);
// As `cut_of`, but also looks through a reshaping that only drops the axis.
std::optional<Cut> pick_of(const Value& value);

// So many indices take no more room in a file than the nodes that a Gather replaces.
inline constexpr int64_t kFewIndices = 64;

// Whether a block with these sizes has enough elements for certain, unless it is empty.
bool has_long_blocks(std::span<const Dim> sizes);
// Runtimes gather block by block, so Gather can stand for Slice or Split only where the blocks are long.
bool gathers_quickly(const Value& source, int64_t axis);

// All bounds must be numbers.
Value& make_slice(Value& x, const std::vector<SliceAxis>& axes, Rewriter& rw);
// The range must be numbers.
Value& make_cut(const Cut& cut, Rewriter& rw);
Values make_split(Value& x, int64_t axis, const Ints& sizes, Rewriter& rw);

}  // namespace lathe
