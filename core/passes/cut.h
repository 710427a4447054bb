// Cutting out the part of a model between some of its values.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"

namespace lathe {

// The named values of the main graph become its inputs and, if any are named, its only outputs. Whatever the outputs
// then do not need goes, old inputs too. Throws an `Error` for a name that the graph lacks or a type that is unknown.
void cut_model(Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

}  // namespace lathe
