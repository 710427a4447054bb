#include "api/extensions.h"

#include <algorithm>

namespace lathe {
namespace {

using Pipeline = std::vector<PassGroup>;
using Strings = std::vector<std::string>;

const Pass* find_in(const PassGroup& group, const std::string& name) {
  const auto found = std::ranges::find(group.passes(), name, &Pass::name);
  return found == group.passes().end() ? nullptr : &*found;
}

const Pass& require_pass(const std::string& name, const Pipeline& pipeline) {
  const Pass& pass = find_pass(name, pipeline);
  if (pass.name == name) return pass;
  throw Error(lathe::format("{} is a rule, not a pass", quote(name)), {}, "name its pass, " + quote(pass.name));
}

Pipeline::iterator find_group(Pipeline& pipeline, const std::string& name) {
  Strings known;
  for (const PassGroup& group : pipeline) known.push_back(group.name());
  if (std::ranges::contains(known, name)) return std::ranges::find(pipeline, name, &PassGroup::name);
  throw Error(lathe::format("there is no group {}", quote(name)), {}, "the groups are " + join(known, ", "));
}

Strings names_in(const Pass& pass) {
  Strings names{pass.name};
  for (const Rule& rule : pass.rules) names.push_back(rule.name);
  return names;
}

// Options and the log know passes and rules by name alone.
void require_new_names(const Pass& pass, const Pipeline& built_in) {
  const Strings own = names_in(pass);
  for (const PassGroup& group : built_in) {
    for (const Pass& other : group.passes()) {
      for (const std::string& name : names_in(other)) {
        if (!std::ranges::contains(own, name)) continue;
        throw Error(lathe::format("the name {} is taken", quote(name)), "a built-in pass or rule has it",
                    "rename yours, and skip the built-in one if yours is to replace it");
      }
    }
  }
}

}  // namespace

Pipeline extended_pipeline(const Options& options, const Extensions& extensions) {
  Pipeline pipeline = default_pipeline(options);
  if (extensions.passes.empty() && extensions.groups.empty()) return pipeline;
  const Pipeline built_in = pipeline;

  PassGroup& simplify = *find_group(pipeline, "simplify");
  std::vector<Pass> passes = extensions.passes;
  for (const Pass& pass : passes) require_new_names(pass, built_in);
  passes.insert(passes.end(), simplify.passes().begin(), simplify.passes().end());
  simplify = PassGroup(simplify.name(), simplify.mode(), std::move(passes));

  Strings added_after;
  for (const Extensions::Group& given : extensions.groups) {
    if (std::ranges::contains(pipeline, given.name, &PassGroup::name))
      throw Error(lathe::format("there are two groups {}", quote(given.name)), {}, "rename yours");
    PassGroup group(given.name, given.mode);
    for (const auto& [pass, is_built_in] : given.members) {
      if (!is_built_in) require_new_names(pass, built_in);
      group.add(is_built_in ? require_pass(pass.name, built_in) : pass);
    }
    auto place = find_group(pipeline, given.neighbour);
    if (given.is_after) {
      // Groups that follow the same one run in the order in which they were given.
      place = std::find_if(place + 1, pipeline.end(),
                           [&](const auto& next) { return !std::ranges::contains(added_after, next.name()); });
      added_after.push_back(given.name);
    }
    pipeline.insert(place, std::move(group));
  }
  return pipeline;
}

void reorder(Pipeline& pipeline, const Strings& order) {
  auto group_so_far = pipeline.begin();
  for (const std::string& name : order) {
    require_pass(name, pipeline);
    if (std::ranges::count(order, name) > 1) fail("the order names {} twice", quote(name));
    const auto holds_it = [&](const PassGroup& group) { return find_in(group, name) != nullptr; };
    const auto group = std::find_if(group_so_far, pipeline.end(), holds_it);
    if (group == pipeline.end()) {
      throw Error(lathe::format("{} cannot run after the passes of the group {}", quote(name), group_so_far->name()),
                  "it belongs to an earlier group, and passes stay in their groups", "leave it out of the order");
    }
    group_so_far = group;
  }
  if (order.empty()) return;
  for (PassGroup& group : pipeline) {
    std::vector<Pass> passes = group.passes();
    auto place = passes.begin();
    for (const std::string& name : order) {
      const Pass* pass = find_in(group, name);
      if (!pass) continue;
      place =
          std::find_if(place, passes.end(), [&](const Pass& held) { return std::ranges::contains(order, held.name); });
      *place++ = *pass;
    }
    group = PassGroup(group.name(), group.mode(), std::move(passes));
  }
}

}  // namespace lathe
