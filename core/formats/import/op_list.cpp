#include "formats/import/op_list.h"

#include "support/error.h"

namespace lathe {

void UnsupportedOps::refuse(std::string_view format) const {
  if (counts_.empty()) return;
  std::vector<std::string> entries;
  entries.reserve(counts_.size());
  for (const auto& [name, count] : counts_) entries.push_back(lathe::format("{} ({})", escape_controls(name), count));
  throw Error(lathe::format("the {} model has unsupported ops: {}", format, join(entries, ", ")),
              "Graphlathe has no translation of them to ONNX",
              lathe::format("export the model without them; the manual's page on {} lists the supported ops", format));
}

}  // namespace lathe
