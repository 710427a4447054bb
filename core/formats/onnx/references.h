// Finds the values that are named by fields which we carry over without modelling them, so that those values stay.
#pragma once

#include "formats/wire_reader.h"
#include "ir/builder.h"
#include "ir/model.h"

namespace lathe::onnx {

void keep_quantized_values(WireReader annotation, GraphBuilder& builder);
void keep_sharded_values(WireReader device_configuration, GraphBuilder& builder);
void keep_trained_values(WireReader training_info, GraphBuilder& builder);

bool has_training_info(const Model& model);

}  // namespace lathe::onnx
