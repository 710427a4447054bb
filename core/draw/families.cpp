#include "draw/families.h"

#include <array>
#include <unordered_map>

#include "ops/op.h"

namespace lathe {

#define LATHE_FAMILY(name) OpFamily name();
#include "ops/families.inc"
#undef LATHE_FAMILY

namespace draw {
namespace {

constexpr auto kStyles = std::to_array<FamilyStyle>({
    {"product", "#2f54d4", "#86a5ff"},
    {"activation", "#8038cf", "#c7a0ff"},
    {"normalization", "#08767d", "#58d0d6"},
    {"pooling", "#0a6cae", "#66bef7"},
    {"arithmetic", "#4b5b70", "#adbbce"},
    {"movement", "#7d6142", "#d3b793"},
    {"conversion", "#b52a86", "#f78fd2"},
    {"control", "#5b50a8", "#b1a9f0"},
    {"other", "#5f6266", "#b4b7bb"},
    {"value", "#39434d", "#c9d2da"},
});

using Table = std::unordered_map<std::string_view, Family>;

// By the file that an op's record is in, so that a new op needs no entry.
Table make_table() {
  Table table{{"Transpose", Family::Conversion}, {"Softmax", Family::Activation}, {"LogSoftmax", Family::Activation},
              {"Tanh", Family::Activation},      {"Erf", Family::Activation},     {"Identity", Family::Movement},
              {"Constant", Family::Value}};
  const auto add = [&](Family family, std::initializer_list<OpFamily> files) {
    for (const OpFamily file : files) {
      for (const OpDef& def : file) table.try_emplace(def.name, family);
    }
  };
  add(Family::Product, {matmul_ops(), convolution_ops(), recurrent_ops(), einsum_ops(), attention_ops(),
                        microsoft_attention_ops(), microsoft_linear_ops(), state_space_ops()});
  add(Family::Activation, {activation_ops()});
  add(Family::Normalization, {normalization_ops(), layer_normalization_ops()});
  add(Family::Pooling, {pool_ops(), reduce_ops(), along_axis_ops(), resize_ops(), grid_ops(), detection_ops()});
  add(Family::Arithmetic, {unary_ops(), arithmetic_ops(), logic_ops()});
  add(Family::Movement, {reshape_ops(), rearrange_ops(), slicing_ops(), indexing_ops(), fill_ops(), filter_ops(),
                         sequence_ops(), optional_ops()});
  add(Family::Conversion, {cast_ops(), quantize_ops(), packing_ops(), block_quantized_ops()});
  add(Family::Control, {control_ops(), scan_ops()});
  return table;
}

}  // namespace

std::span<const FamilyStyle> family_styles() { return kStyles; }

Family family_of(const Operation& op) {
  static const Table table = make_table();
  if (op.callee) return Family::Control;
  const auto found = table.find(op.op_type);
  return found == table.end() || !(op.def || op.domain.empty()) ? Family::Other : found->second;
}

}  // namespace draw
}  // namespace lathe
