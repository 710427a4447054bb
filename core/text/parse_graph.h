// Reads graphs and functions, with their nodes and attributes.
#pragma once

#include <cstdint>

#include "ir/model.h"
#include "text/scanner.h"

namespace lathe {

// Each starts at the name, after any header, and fills an empty graph or body.
void parse_main_graph(Scanner& in, Graph& graph, int64_t ir_version);
void parse_function(Scanner& in, Function& function, int64_t ir_version);

}  // namespace lathe
