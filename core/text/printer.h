// Writes ONNX's text syntax.
//
// The syntax has no place for most doc strings, for the payload of a NaN or for fields that we do not model, and a
// subgraph's name must be an identifier. Those are left out or adjusted. What cannot be said without changing the
// model's meaning, such as a sparse tensor, is refused with an `Error`.
#pragma once

#include <string>

#include "ir/model.h"

namespace lathe {

// ONNX 1.21 takes only identifiers as names of dimensions. Other names in the inputs are respelled, which a comment
// says, and the remaining ones, such as inferred expressions, become `?`.
std::string print_model(const Model& model);
// Quotes such names instead, which `parse_model` reads. Ends with a newline, as a model does.
std::string print_graph(const Graph& graph);
// One line for a log, with subgraphs and long lists elided. It refuses nothing.
std::string print_node(const Node& node);

}  // namespace lathe
