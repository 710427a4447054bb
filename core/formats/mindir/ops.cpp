#include "formats/mindir/ops.h"

#include <algorithm>
#include <array>
#include <map>

#include "formats/mindir.h"

namespace lathe {
namespace mindir {
namespace {

struct Family {
  std::string_view title;
  Ops (*ops)();
};

constexpr auto kFamilies = std::to_array<Family>({
    {"Convolutions, pools and resizing", window_ops},
    {"Products, normalization and LSTM", layer_ops},
    {"Functions of one tensor", activation_ops},
    {"Arithmetic and logic", arithmetic_ops},
    {"Reductions", reduction_ops},
    {"Shapes and fills", shape_ops},
    {"Slices, indices and pads", indexing_ops},
    {"Tuples, numbers, functions and ordering", structure_ops},
});

std::vector<std::string_view> names_of(const Op& op) {
  std::vector<std::string_view> names;
  for (size_t start = 0; start < op.names.size(); start += names.back().size() + 1) {
    names.push_back(op.names.substr(start, op.names.find(' ', start) - start));
  }
  return names;
}

std::map<std::string_view, const Op*> index_ops() {
  std::map<std::string_view, const Op*> index;
  for (const Family& family : kFamilies) {
    for (const Op& op : family.ops()) {
      for (const std::string_view name : names_of(op)) index.emplace(name, &op);
    }
  }
  return index;
}

}  // namespace

const Op* find_translation(std::string_view name) {
  static const auto kIndex = index_ops();
  const auto found = kIndex.find(name);
  return found == kIndex.end() ? nullptr : found->second;
}

}  // namespace mindir

std::vector<OpGroup> mindir_ops() {
  std::vector<OpGroup> groups;
  for (const mindir::Family& family : mindir::kFamilies) {
    OpGroup& group = groups.emplace_back(OpGroup{family.title});
    for (const mindir::Op& op : family.ops()) std::ranges::copy(mindir::names_of(op), std::back_inserter(group.names));
  }
  return groups;
}

}  // namespace lathe
