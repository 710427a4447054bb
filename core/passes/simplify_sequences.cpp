// Turns sequences whose elements are known one by one into plain tensors.
//
//   before:  s = SequenceConstruct(a, b)       after:  y = Concat(a, b)
//            y = ConcatFromSequence(s)
#include <algorithm>

#include "passes/shapes/cuts.h"
#include "rewrite/pass.h"

namespace lathe {
namespace {

// Each insertion copies the list, so long ones are left as they are.
constexpr size_t kMaxItems = 256;

// Counted from the front. `slots` is the number of positions that there are.
std::optional<size_t> position(const Value& index, size_t length, size_t slots) {
  const auto number = index.abstract.number();
  const double place = number ? *number + (*number < 0 ? static_cast<double>(length) : 0) : -1;
  return place >= 0 && place < static_cast<double>(slots) ? std::optional(static_cast<size_t>(place)) : std::nullopt;
}

Outcome pick_sequence_item(const Match& m, Rewriter& rw) {
  const Values& items = m.list("items");
  const auto place = position(m["index"], items.size(), items.size());
  return place ? rw.replace(m["y"], *items[*place]) : rw.decline("the position is not known to be within the sequence");
}

Outcome construct_sequence(const Match& m, Rewriter& rw) {
  Values items = m.node("sequence").inputs();
  if (items.size() >= kMaxItems) return rw.decline("the sequence is long");
  const bool inserts = m.root->is("SequenceInsert");
  const size_t slots = items.size() + (inserts ? 1 : 0);
  const Value* index = m.root->input(inserts ? 2 : 1);
  const auto place = index ? position(*index, items.size(), slots) : slots - 1;
  if (!place || (!inserts && items.size() < 2))
    return rw.decline("the position is not known, or nothing would be left");
  const auto at = items.begin() + static_cast<std::ptrdiff_t>(*place);
  inserts ? items.insert(at, m.root->input(1)) : items.erase(at);
  return rw.replace(m["y"], rw.make("SequenceConstruct", items));
}

Outcome concat_sequence_items(const Match& m, Rewriter& rw) {
  if (m.root->flag("new_axis")) return rw.decline("stacking would take a node for each element");
  return rw.replace(m["y"], rw.make("Concat", m.list("items"), {{"axis", m.root->integer("axis")}}));
}

Outcome split_to_tensors(const Match& m, Rewriter& rw) {
  const Node& split = *m.root;
  const auto& items = m["y"].abstract.items;
  const auto rank = split.input(0)->abstract.rank();
  if (!items || items->empty() || !rank ||
      std::ranges::any_of(*items, [&](const Abstract& item) { return item.rank() != rank; })) {
    return rw.decline("the parts are not known, or lose an axis");
  }
  const auto picks_one = [](Use use) { return use.node->is("SequenceAt") && use.node->input(1)->abstract.constant; };
  if (!std::ranges::all_of(m["y"].uses(), picks_one)) return rw.decline("it is needed as a sequence");
  const int64_t axis = split.integer("axis");
  Dims sizes;
  for (const Abstract& item : *items) sizes.push_back(item.dim(axis));
  const auto numbers = to_constants(sizes);
  if (!numbers) return rw.decline("the sizes of the parts are not known");
  return rw.replace(m["y"], rw.make("SequenceConstruct", make_split(*split.input(0), axis, *numbers, rw)));
}

}  // namespace

Pass simplify_sequences() {
  const Pattern known = op("SequenceConstruct", rest("items"));
  return {
      .name = "simplify-sequences",
      .summary = "Replaces sequences of known tensors with those tensors",
      .rules =
          {
              {"pick-sequence-item", "SequenceAt of a known position", op("SequenceAt", known, any("index")).as("y"),
               pick_sequence_item},
              {"construct-sequence", "Insertions and removals become one SequenceConstruct",
               op("SequenceInsert|SequenceErase", op("SequenceConstruct|SequenceEmpty").as("sequence"), rest()).as("y"),
               construct_sequence},
              {"concat-sequence-items", "ConcatFromSequence becomes Concat", op("ConcatFromSequence", known).as("y"),
               concat_sequence_items},
              {"split-to-tensors", "SplitToSequence becomes Split", op("SplitToSequence").as("y"), split_to_tensors},
          },
  };
}

}  // namespace lathe
