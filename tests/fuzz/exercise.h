// What every fuzz target does with its input.
#pragma once

#include <cstdint>
#include <span>

#include "ir/model.h"
#include "support/bytes.h"

namespace lathe {

using Reader = Model (*)(const SourcePtr&);

// Reads the bytes, then inspects, optimizes, writes and runs the model. A refusal ends that quietly. Any other
// exception is a finding, as is a result that cannot be read back.
void exercise(Reader read, std::span<const uint8_t> bytes);

// Gives the same few bytes for any data file that a model names.
SourcePtr any_data_file(const std::string& location);

}  // namespace lathe
