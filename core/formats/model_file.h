// Models as files on disk, with their external data.
#pragma once

#include <string>

#include "ir/model.h"
#include "support/job_files.h"
#include "support/system.h"

namespace lathe {

// External data is read only from within the model's folder or, where the model is a link, the folder that it points
// into. The model must not outlive `system`.
Model load_model(System& system, const std::string& path);

// Whether the extension of `path` selects ONNX text.
bool has_text_extension(const std::string& path);
// Throws an `Error` unless the extension of `path` selects a format that supports `external_data`.
void check_model_name(const std::string& path, bool external_data);

// Adds the files that `model` was loaded from.
void add_model_inputs(JobFiles& files, const Model& model);
// Adds the files that `save_model` may write. Throws the `Error` that `save_model` would for `path`, so that a command
// can fail before it does any work.
void add_model_outputs(JobFiles& files, System& system, const Model& model, const std::string& path,
                       bool external_data);

// Writes binary ONNX or ONNX text, as the extension says, whole or not at all. Large tensors go to `path.data` if
// `external_data` is set, if the model was read from external data, or past 2 GiB. `path` may be the model's own file,
// after which the model's weights must not be read again.
void save_model(System& system, const Model& model, const std::string& path, bool external_data);

}  // namespace lathe
