// The element types that a runtime takes for each op.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace lathe {

// Bit n stands for element type n, as in a schema.
inline constexpr uint32_t kEveryType = ~0U;
constexpr uint32_t type_bit(DataType type) { return 1U << static_cast<unsigned>(type); }

struct TypeLimit {
  bool is_output;
  uint32_t index;
  uint32_t types;
};

struct TargetKernel {
  // The types that it takes at that input or output.
  uint32_t types_at(const Schema& schema, bool is_output, uint32_t index) const;

  int64_t since = 1;
  int64_t until = std::numeric_limits<int64_t>::max();
  // For each place that has no limit of its own, and where the standard leaves a choice.
  uint32_t types = kEveryType;
  std::vector<TypeLimit> limits;
};

struct Target {
  std::vector<const TargetKernel*> kernels_for(std::string_view op, int opset) const;
  // Whether the table has a say about the node: not about unknown ops, constants, or sizes that stay on the host.
  bool judges(const Node& node) const;
  // Whether one kernel takes all of the node's types. Those that are not known pass.
  bool accepts(const Node& node) const;
  bool casts(DataType from, DataType to, int opset) const;

  // By the name that a pattern gives the op. `*` stands for those that are not listed.
  std::map<std::string, std::vector<TargetKernel>, std::less<>> ops;
  // Whether the runtime does arithmetic on shapes apart from these kernels.
  bool host_sizes = false;
};

inline constexpr std::array<std::string_view, 2> kShippedTargets{"ort-cpu", "ort-webgpu"};
std::optional<Target> shipped_target(std::string_view name);

}  // namespace lathe
