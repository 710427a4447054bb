// Holding in place what training needs.
#pragma once

#include "ir/model.h"

namespace lathe {

// Keeps each Dropout and BatchNormalization, and each float weight, whose contents no pass may then rely on.
void keep_for_training(Model& model);

}  // namespace lathe
