// Reads the messages of MindIR that hold values and types. Each shows its dialect by the fields that it has.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "formats/mindir/file.h"
#include "formats/onnx/tensors.h"
#include "formats/wire_reader.h"

namespace lathe::mindir {

class ItemReader {
 public:
  explicit ItemReader(const DataFiles& data_files) : tensors_(data_files) {}

  Named attribute(WireReader in, int depth = 0);
  Named weight(WireReader in) { return tensor(in, true); }
  // An input or an output, with its type.
  Named declaration(WireReader in);

  bool met_data_files() const { return tensors_.met_external_data(); }

 private:
  // A tensor without elements is a type, unless it `is_weight`.
  Named tensor(WireReader in, bool is_weight);
  void check_data_file(const std::string& location);

  onnx::TensorReader tensors_;
  std::set<std::string> checked_files_;
};

[[noreturn]] void throw_big_endian(std::string_view what);

}  // namespace lathe::mindir
