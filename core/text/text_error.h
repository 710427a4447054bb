// A fault at a place in ONNX text.
#pragma once

#include <cstddef>
#include <utility>

#include "support/error.h"

namespace lathe {

// Its `node` begins with the same place in words.
class TextError : public Error {
 public:
  TextError(Error error, size_t line, size_t column) : Error(std::move(error)), line(line), column(column) {}

  // Both from 1. The column counts characters, not bytes.
  size_t line;
  size_t column;
};

}  // namespace lathe
