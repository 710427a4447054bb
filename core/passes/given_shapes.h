// Telling the user which of the sizes that they gave for the inputs cannot work.
#pragma once

#include <span>

#include "ir/model.h"

namespace lathe {

// An input whose type now has the user's shape.
struct GivenShape {
  Value* input;
  Type declared;  // What the model said.
};

// Throws the first certain conflict, if there is one. Where the model as declared does not have it, the `Error` names
// the size at fault and, if inference can tell, the one that would fit.
void check_given_shapes(Model& model, std::span<GivenShape> given);

}  // namespace lathe
