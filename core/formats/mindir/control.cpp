// Calls, and the If and Loop nodes that some of them become. MindSpore writes `while test(x): x = step(x)` as
//
//   header(x) = Switch(test(x), Partial(trip, x), Partial(exit, x))()
//   trip(x)   = header(step(x))
//   exit(x)   = whatever follows the loop
#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "formats/mindir/ops.h"
#include "formats/mindir/translator.h"
#include "support/error.h"

namespace lathe::mindir {
namespace {

using Kind = Item::Kind;
using Merge = std::function<Item(const Item&, const Item&)>;

[[noreturn]] void throw_recursion(const FileGraph& function) {
  throw Error(lathe::format("the function {} is recursive in a way that is not supported", quote(function.name)),
              "only a loop with one exit becomes an ONNX Loop", "write it as a `while` without `break` or `return`");
}

bool is_same_data(const Item& a, const Item& b) {
  return a.value == b.value && (a.value || same_bits(a.constant, b.constant));
}

// Walks two items of one structure together, and gives that structure with `merge` of each pair of leaves.
Item zip(const Item& a, const Item& b, const Merge& merge) {
  if (a.kind == Kind::Repeat || a.kind == Kind::Fork) {
    if (a.kind == Kind::Fork || b.kind != a.kind || b.function != a.function) throw_recursion(*a.function);
  } else if (b.kind == Kind::Repeat || b.kind == Kind::Fork) {
    throw_recursion(*b.function);
  } else if (a.kind != Kind::Tuple || b.kind != Kind::Tuple) {
    return merge(a, b);
  }
  if (a.elements().size() != b.elements().size()) fail("a value is {} on one path and {} on another", a, b);
  std::vector<Item> merged;
  merged.reserve(a.elements().size());
  for (size_t i = 0; i < a.elements().size(); ++i) merged.push_back(zip(a.elements()[i], b.elements()[i], merge));
  Item result = a;
  result.set_elements(std::move(merged));
  return result;
}

// What ONNX cannot pass out of a subgraph has to be the same whichever way the model runs.
Item either(const Item& a, const Item& b) {
  const bool is_same =
      a.kind == b.kind && a.text == b.text && a.type == b.type && a.function == b.function && a.elements().empty();
  return is_same ? a : Item::unusable(lathe::format("{} or {}, depending on a condition", a, b));
}

Item like(const Item& a, const Item& b, Value* value) {
  return a.kind == Kind::Number && b.kind == Kind::Number ? Item::number(value) : value;
}

Value* truth(const Item& condition, bool wanted, ImportGraph& g) {
  Value* value = condition.in(g, DataType::Bool);
  if (value->abstract.rank() != 0) value = g.reshape(value, Ints{});
  return wanted ? value : g.op("Not", {value});
}

// The sizes that a loop's value has on every trip: those that it starts with, unless the file has them as dynamic.
std::optional<Ints> steady_sizes(const Abstract& start, const Item& declared) {
  if (!start.shape || (declared.kind == Kind::Type && !declared.sizes)) return std::nullopt;
  const bool is_declared = declared.kind == Kind::Type && declared.sizes->size() == start.shape->size();
  Ints sizes;
  for (const Dim& dim : *start.shape) {
    const bool is_steady = dim.is_constant() && (!is_declared || (*declared.sizes)[sizes.size()] >= 0);
    sizes.push_back(is_steady ? dim.value() : -1);
  }
  return sizes;
}

// The values that a Loop passes from trip to trip.
class Carried {
 public:
  Carried(Import& import, ImportGraph& outer, ImportGraph& body) : import_(import), outer_(outer), body_(body) {}

  // An argument of the first trip, as the body sees it.
  Item enter(const Item& argument, const Item& declared) {
    return zip(argument, argument, [&](const Item& start, const Item&) {
      if (!start.is_data()) return start;
      const auto sizes = steady_sizes(start.abstract(), declared);
      return like(start, start, body_.input(import_.reserve("carried"), start.dtype(), sizes));
    });
  }

  // Called for each leaf of the arguments in turn. False if the trip passes it on unchanged, as it does a weight.
  bool pass_on(const Item& start, Value& inside, const Item& next) {
    Value* first = start.in(outer_);
    if (next.value == &inside) {
      steady_.emplace_back(&inside, first);
      return false;
    }
    const Abstract found = next.abstract();
    const auto fits = [](const Dim& a, const Dim& b) { return !a.is_constant() || !never_equal(a, b); };
    const bool keeps_shape = !inside.shape() || !found.shape || std::ranges::equal(*inside.shape(), *found.shape, fits);
    if (!keeps_shape || (next.kind == Kind::Tensor && found.dtype != inside.dtype())) {
      fail("a value of a loop changes from {} to {}", inside.abstract, found);
    }
    body_.output(next.in(body_, inside.dtype()), import_.reserve("next"));
    starts_.push_back(first);
    return true;
  }

  // Makes the Loop, and gives what each carried value ends as.
  Values finish(Value* starts_at_all) {
    for (const auto& [inside, first] : steady_) {
      inside->replace_uses_with(*first);
      body_.graph().remove_input(*inside);
    }
    if (starts_.empty()) fail("a loop changes none of its values");
    Values inputs{nullptr, starts_at_all};
    inputs.insert(inputs.end(), starts_.begin(), starts_.end());
    return outer_.op_with_outputs(starts_.size(), "Loop", std::move(inputs), {{"body", &body_.graph()}});
  }

 private:
  Import& import_;
  ImportGraph& outer_;
  ImportGraph& body_;
  Values starts_;
  std::vector<std::pair<Value*, Value*>> steady_;
};

Item with_arguments(Item callee, const Item& arguments) {
  callee.set_elements({arguments.elements().begin(), arguments.elements().end()});
  return callee;
}

Item arguments_of(const Item& callee) { return Item::tuple({callee.elements().begin(), callee.elements().end()}); }

}  // namespace

Item Translator::call(const Item& callee, ImportGraph& g) {
  if (callee.kind == Kind::Choice) return branch(callee, g);
  if (is_open_loop(callee.function)) {
    Item repeat = callee;
    repeat.kind = Kind::Repeat;
    return repeat;
  }
  if (reaches(*callee.function, *callee.function)) return loop(callee, g);
  return walk(*callee.function, callee.frame, callee.elements(), g);
}

Item Translator::branch(const Item& choice, ImportGraph& g) {
  const Item &condition = choice.elements()[0], &if_true = choice.elements()[1], &if_false = choice.elements()[2];
  if (!loops_.empty() && loops_.back().seeks_fork) {
    const FileGraph& header = *loops_.back().function;
    if (leads_to(if_true, header) != leads_to(if_false, header)) {
      Item fork = choice;
      fork.kind = Kind::Fork;
      fork.function = &header;
      return fork;
    }
  }
  if (const auto known = condition.abstract().number()) return call(*known != 0 ? if_true : if_false, g);

  ImportGraph &then_graph = g.subgraph("then"), &else_graph = g.subgraph("else");
  const Item then_result = call(if_true, then_graph), else_result = call(if_false, else_graph);
  const auto differs = [](const Item& a, const Item& b) { return a.is_data() && b.is_data() && !is_same_data(a, b); };
  zip(then_result, else_result, [&](const Item& a, const Item& b) {
    if (!differs(a, b)) return a;
    const DataType type = common_type(a, b);
    then_graph.output(a.in(then_graph, type), import_.reserve("then"));
    else_graph.output(b.in(else_graph, type), import_.reserve("else"));
    return a;
  });
  Values results;
  if (const size_t count = then_graph.graph().outputs().size()) {
    results = g.op_with_outputs(count, "If", {truth(condition, true, g)},
                                {{"then_branch", &then_graph.graph()}, {"else_branch", &else_graph.graph()}});
  }
  size_t next = 0;
  return zip(then_result, else_result, [&](const Item& a, const Item& b) {
    if (differs(a, b)) return like(a, b, results[next++]);
    return a.is_callable() && b.is_callable() ? function_choice(condition, a, b) : either(a, b);
  });
}

// The test is translated before the Loop, at the start and the end of its body, and after it, each time for the values
// that are there. What is not needed of these copies is dead.
Item Translator::loop(const Item& callee, ImportGraph& g) {
  const FileGraph& header = *callee.function;
  loops_.push_back({&header, false});
  const Fork first = walk_to_fork(callee, g);

  ImportGraph& body = g.subgraph("body");
  body.input(import_.reserve("trip"), DataType::Int64, Ints{});
  body.input(import_.reserve("goes_on"), DataType::Bool, Ints{});
  Carried carried(import_, g, body);
  std::vector<Item> entered;
  for (const Item& start : callee.elements())
    entered.push_back(carried.enter(start, header.inputs[entered.size()].item));
  const Item inside = Item::tuple(std::move(entered));

  const Item repeat = call(walk_to_fork(with_arguments(callee, inside), body).trip, body);
  if (repeat.kind != Kind::Repeat || repeat.function != &header) throw_recursion(header);
  const Item passed = arguments_of(repeat);
  const Fork again = walk_to_fork(with_arguments(callee, passed), body);
  body.output(body.op("Identity", {truth(again.condition, again.repeats_if_true, body)}), import_.reserve("goes_on"));

  const Item starts = arguments_of(callee);
  const auto start_leaves = leaves(starts);
  size_t leaf = 0;
  // A leaf that is carried is marked by having no value until the Loop has been made.
  const Item marked = zip(inside, passed, [&](const Item& now, const Item& next) {
    const Item& start = *start_leaves[leaf++];
    if (!now.is_data()) {
      if (either(now, next).kind != now.kind) throw_recursion(header);
      return start;
    }
    return carried.pass_on(start, *now.value, next) ? Item(now.kind) : start;
  });
  const Values results = carried.finish(truth(first.condition, first.repeats_if_true, g));
  size_t next = 0;
  const Item ends = zip(marked, marked, [&](const Item& item, const Item&) {
    return item.is_data() && !item.value && !item.constant ? like(item, item, results[next++]) : item;
  });

  const Fork last = walk_to_fork(with_arguments(callee, ends), g);
  loops_.pop_back();
  return call(last.exit, g);
}

Translator::Fork Translator::walk_to_fork(const Item& callee, ImportGraph& g) {
  const FileGraph& header = *callee.function;
  loops_.back().seeks_fork = true;
  const Item fork = walk(header, callee.frame, callee.elements(), g);
  loops_.back().seeks_fork = false;
  if (fork.kind != Kind::Fork || fork.function != &header) throw_recursion(header);
  const Item &condition = fork.elements()[0], &if_true = fork.elements()[1], &if_false = fork.elements()[2];
  if (leads_to(if_true, header)) return {condition, true, if_true, if_false};
  return {condition, false, if_false, if_true};
}

bool Translator::is_open_loop(const FileGraph* function) const {
  return std::ranges::contains(loops_, function, &OpenLoop::function);
}

// A path through the header of an open loop does not count: that is the next trip of that loop.
bool Translator::reaches(const FileGraph& from, const FileGraph& target) {
  std::vector<const FileGraph*> waiting{&from};
  std::unordered_set<const FileGraph*> seen;
  size_t looked_at = 0;
  while (!waiting.empty() && !seen.contains(&target)) {
    const auto& mentioned = mentions_[waiting.back()];
    waiting.pop_back();
    looked_at += mentioned.size();
    for (const FileGraph* function : mentioned) {
      if (seen.insert(function).second && !is_open_loop(function)) waiting.push_back(function);
    }
  }
  spend(looked_at / kLookupsPerStep);
  return seen.contains(&target);
}

bool Translator::leads_to(const Item& callee, const FileGraph& target) {
  if (callee.kind == Kind::Choice) {
    return leads_to(callee.elements()[1], target) || leads_to(callee.elements()[2], target);
  }
  return callee.function == &target || (!is_open_loop(callee.function) && reaches(*callee.function, target));
}

}  // namespace lathe::mindir
