// The names by which a page refers to boxes.
#pragma once

#include <string>
#include <string_view>

#include "draw/drawing.h"

namespace lathe::draw {

std::string node_key(const Node& node);
// For an input, a constant or an outer value, as it is shown within `graph`.
std::string value_key(const Value& value, const Graph& graph);
std::string output_key(const Graph& graph, size_t index);

// How a value that no node of `graph` makes is shown there.
BoxKind kind_within(const Value& value, const Graph& graph);

// Throws an `Error` if the model has no such box.
Subject find_subject(const Model& model, std::string_view key);

}  // namespace lathe::draw
