// The generated table of schemas.
#include <utility>

#include "ops/registry.h"

namespace lathe {
namespace {

#include "ops/schemas.inc"

}  // namespace

std::span<const Schema> all_schemas() { return kSchemas; }

int newest_opset(std::string_view domain) {
  for (const auto& [name, version] : kNewestOpsets) {
    if (name == domain) return version;
  }
  return 0;
}

}  // namespace lathe
