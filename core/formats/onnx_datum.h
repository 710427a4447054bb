// The files of ONNX's test data: a TensorProto, SequenceProto, OptionalProto or MapProto each.
#pragma once

#include <string>

#include "ir/type.h"
#include "support/bytes.h"
#include "tensor/datum.h"

namespace lathe {

// Such a file does not say which message it holds, so `declared` does; a tensor if it is of no known kind. An
// optional may be given as the tensor that it holds. The result is in memory. Whether it fits `declared` is for the
// caller to check.
Datum read_datum(const SourcePtr& source, const Type& declared);

// The caller closes the sink.
void write_datum(const Datum& datum, const Type& declared, const std::string& name, Sink& sink);

}  // namespace lathe
