// Finding the schema and the record of an op.
#pragma once

#include <span>
#include <string_view>

#include "ir/model.h"
#include "ops/op.h"

namespace lathe {

// Ops of the standard domain before this opset broadcast in other ways, and pass through as unknown.
inline constexpr int kOldestOpset = 7;

// Every schema, sorted by domain, name and version.
std::span<const Schema> all_schemas();
// The newest opset of the domain that we know, or 0. Ops of newer ones may have changed, and are unknown.
int newest_opset(std::string_view domain = "");
// The version of the op that holds at `opset`, if any.
const Schema* find_schema(std::string_view domain, std::string_view name, int64_t opset);
const OpDef* find_op(std::string_view domain, std::string_view name, int64_t opset);

// A remedy for a misspelt op of the standard domain.
std::string suggest_op(std::string_view typed);

// Sets what `Operation` leaves to it. A node that does not fit its schema, such as a plugin op that borrows a
// standard name, stays unknown. So does one that refers to a function's attributes.
void bind_ops(Node& node, const Opsets& opsets);
// Binds every node, calls of local functions too. Readers call it last. Throws if a function calls itself.
void bind_ops(Model& model);

// A bound operation for use outside a graph.
Operation make_operation(std::string_view op_type, Attributes attributes = {}, int opset = newest_opset());

}  // namespace lathe
