// Input axes that share a `dim_param`. Inference takes them to be equal only on request.
#pragma once

#include "analysis/infer.h"

namespace lathe {

// Adds the names in `type` to `model.equal_dim_names`.
void assume_equal_dims(Model& model, const Type& type);
// The same for every input.
void assume_equal_dims(Model& model);

// Whether two input axes share a name that is not in `model.equal_dim_names`.
bool has_shared_dim_names(const Model& model);
// Whether two input axes of the inferred `graph` share a name although they may differ.
bool has_ambiguous_dim_names(const Graph& graph);

// Infers `model` as its declarations read, with equal sizes for equal names, unless it cannot run that way. That keeps
// shapes short enough to show, but no rewrite may rely on them.
void infer_for_display(Model& model, Analyzer& analyzer);

}  // namespace lathe
