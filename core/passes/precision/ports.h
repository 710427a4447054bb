// The places where a type is declared: the inputs and outputs of the model, and those of If, Loop and Scan.
#pragma once

#include <vector>

#include "rewrite/rewriter.h"

namespace lathe::precision {

// Readers and values that must have one type, such as the four ends of a value that a loop carries.
struct Port {
  std::vector<Use> takes;
  Values gives;
};

// The float32 ports of a node with subgraphs.
std::vector<Port> ports_of(const Node& node);

// An edit: gives the port another type, with a Cast at each end, so that nothing else changes.
Outcome retype_port(const Port& port, DataType type, Rewriter& rw);

// Gives the model's float32 inputs and outputs this type, in one rewrite of `rule` each.
void retype_interface(std::string_view rule, DataType type, Rewriter& rw);

}  // namespace lathe::precision
