// TypeProto, read and written.
#pragma once

#include "formats/wire_reader.h"
#include "formats/wire_writer.h"
#include "ir/type.h"

namespace lathe::onnx {

// A type of a kind or an element type that we do not know stays whole in `extra`.
Type read_type(WireReader in, int depth = 0);
void write_type(WireWriter& out, uint32_t field, const Type& type);

}  // namespace lathe::onnx
