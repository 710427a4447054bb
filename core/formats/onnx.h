// Binary ONNX, IR version 3 onward. Large weights are neither read nor held: they go from source to sink.
#pragma once

#include <cstdint>
#include <string>

#include "formats/data_files.h"
#include "formats/wire_writer.h"
#include "ir/model.h"

namespace lathe {

// Protobuf's limit. A larger model needs external data.
inline constexpr uint64_t kMaxOnnxSize = 0x7FFFFFFF;

// The model comes back bound.
Model read_onnx(const SourcePtr& source, const DataFiles& data_files);

// Files that are laid out, with their sizes known, but not yet written.
struct EncodedOnnx {
  WireWriter model;
  WireWriter data;  // Empty if no tensor is large enough to go there.
};

// With a `data_location`, large tensors go to `data`, to which the model refers by that name.
EncodedOnnx encode_onnx(const Model& model, const std::string& data_location = {});

// Writes a model's file. Throws an `Error` past `kMaxOnnxSize`. The caller closes the sink.
void write_onnx(const EncodedOnnx& encoded, Sink& sink);
// The same, with the weights inline.
void write_onnx(const Model& model, Sink& sink);

// The exact size of the file with the weights inline.
uint64_t onnx_size(const Model& model);

}  // namespace lathe
