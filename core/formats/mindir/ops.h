// The ops that have a translation to ONNX, in a table for each family.
#pragma once

#include <span>
#include <string_view>

#include "formats/mindir/call.h"

namespace lathe::mindir {

struct Op {
  // With a space between the names that it has had, or between ops that translate alike.
  std::string_view names;
  Item (*translate)(const Call& call, const char* onnx);
  // For translations that serve several ops: the ONNX op to use.
  const char* onnx = "";
};

using Ops = std::span<const Op>;

Ops activation_ops();
Ops arithmetic_ops();
Ops indexing_ops();
Ops layer_ops();
Ops reduction_ops();
Ops shape_ops();
Ops structure_ops();
Ops window_ops();

// Null if the op is not supported.
const Op* find_translation(std::string_view name);

// The type in which MindSpore computes with both.
DataType common_type(const Item& a, const Item& b);
// A vector of one element for each channel, as a tensor that broadcasts along axis 1 of `x`.
Value* along_channels(ImportGraph& g, Value* vector, const Value& x);
// Transposes that take the last axis to axis 1, and back.
Value* channels_first(ImportGraph& g, Value* x);
Value* channels_last(ImportGraph& g, Value* x);
// A function, or a choice of functions, with more of its leading arguments given.
Item bind_arguments(Item callee, std::span<const Item> arguments);
// Either of two functions.
Item function_choice(const Item& condition, const Item& if_true, const Item& if_false);

}  // namespace lathe::mindir
