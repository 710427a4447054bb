// Which ops an importer has, and how it refuses the others.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lathe {

// A row of the manual's table of supported ops.
struct OpGroup {
  std::string_view title;
  std::vector<std::string_view> names;
};

// Gathers a model's unsupported ops before any is translated, so that one message names them all.
class UnsupportedOps {
 public:
  // Once for each node.
  void add(std::string_view name) { ++counts_[std::string(name)]; }
  // Throws an `Error` if there are any. `format` is such as "TFLite".
  void refuse(std::string_view format) const;

 private:
  std::map<std::string, int64_t> counts_;
};

}  // namespace lathe
