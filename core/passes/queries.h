// Small questions about nodes and values that several passes ask.
#pragma once

#include <initializer_list>
#include <string_view>

#include "ir/graph.h"

namespace lathe {

bool is_one_of(const Node& node, std::initializer_list<std::string_view> ops);

// The one node that reads the value, if it is in the same graph and neither is to be kept. Else null.
Node* sole_reader(const Value& value);

}  // namespace lathe
