// The changes to a model's inputs and outputs that the user asks for. They are made before any pass runs.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ir/model.h"

namespace lathe {

struct InterfaceChanges {
  // The name of an input or output, which may be empty if there is only one, and what to do with it.
  using ByName = std::vector<std::pair<std::string, std::string>>;

  ByName input_shapes;   // Such as `1,3,h,w` or `1x3x224x224`, in the layout that the model has now.
  ByName input_layouts;  // The new layout: channels first, as in `nchw`, or last, as in `nhwc`.
  ByName output_layouts;
  // The values at which to cut the model. That is done first, so the lists above name the new inputs and outputs.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  // Whether input axes that share a name are equal. Those named in `input_shapes` always are.
  bool assume_equal_dims = false;
};

// Throws an `Error` for a name that the model lacks, or a shape or layout that does not fit.
void change_interface(Model& model, const InterfaceChanges& changes);

}  // namespace lathe
