#include "passes/queries.h"

#include <algorithm>

#include "rewrite/rewriter.h"

namespace lathe {

bool is_one_of(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) { return node.is(op); });
}

Node* sole_reader(const Value& value) {
  Node* reader = has_sole_use(value) ? value.uses()[0].node : nullptr;
  return reader && &reader->graph() == &value.graph() && !is_kept(*reader) ? reader : nullptr;
}

}  // namespace lathe
