// The tree ensembles of ai.onnx.ml: TreeEnsemble, and the classifier and regressor that it replaced.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "ops/kernel_support.h"
#include "ops/ml.h"
#include "ops/ml_scores.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr std::string_view kIntegerLabels = "classlabels_int64s";

// Both are numbered as in TreeEnsemble, which keeps its leaves apart from its nodes.
enum Mode : uint8_t { kAtMost, kBelow, kAtLeast, kAbove, kEqual, kUnequal, kMember, kLeaf };
enum Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

constexpr auto kModeNames = std::to_array<std::string_view>(
    {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"});

template <class List>
const auto& entry(const List& list, int64_t index) {
  if (index < 0 || index >= std::ssize(list)) fail("a tree refers to entry {} of a list of {}", index, list.size());
  return list[index];
}

struct TreeNode {
  bool is_satisfied(double value) const {
    if (std::isnan(value) && missing_is_true) return true;
    switch (mode) {
      case kAtMost: return value <= threshold;
      case kBelow: return value < threshold;
      case kAtLeast: return value >= threshold;
      case kAbove: return value > threshold;
      case kEqual: return value == threshold;
      case kUnequal: return value != threshold;
      default: return std::ranges::contains(values, value);
    }
  }

  int64_t mode = kLeaf;
  bool missing_is_true = false;
  int64_t feature = 0;
  double threshold = 0;
  std::array<int64_t, 2> children{};  // For the false and the true branch.
  Doubles values;                     // The members of a set, or the weights of a leaf.
  Ints targets;                       // For each weight.
};

struct Forest {
  const TreeNode& find_leaf(int64_t index, std::span<const double> example) const {
    for (size_t steps = 0; steps <= nodes.size(); ++steps) {
      const TreeNode& node = entry(nodes, index);
      if (node.mode == kLeaf) return node;
      index = node.children[node.is_satisfied(entry(example, node.feature)) ? 1 : 0];
    }
    fail("a tree has a cycle");
  }

  std::vector<TreeNode> nodes;
  Ints roots;
};

// The attributes that all three ops have. The children are still as the attributes give them.
std::vector<TreeNode> read_nodes(const Operation& op, const Ints& modes, const Doubles& thresholds) {
  const Ints features = op.integers("nodes_featureids"),
             missing_is_true = op.integers("nodes_missing_value_tracks_true");
  const Ints if_false = op.integers("nodes_falsenodeids"), if_true = op.integers("nodes_truenodeids");
  std::vector<TreeNode> nodes;
  for (int64_t i = 0; i < std::ssize(modes); ++i) {
    nodes.push_back({modes[i],
                     !missing_is_true.empty() && entry(missing_is_true, i) != 0,
                     entry(features, i),
                     entry(thresholds, i),
                     {entry(if_false, i), entry(if_true, i)}});
  }
  return nodes;
}

Forest read_forest(const Operation& op) {
  Forest forest{read_nodes(op, to_integers(*op.get<Tensor>("nodes_modes")), get_floats(op, "nodes_splits")),
                op.integers("tree_roots")};
  const std::array child_is_leaf{op.integers("nodes_falseleafs"), op.integers("nodes_trueleafs")};
  // NaN ends each set.
  const Doubles members = get_floats(op, "membership_values");
  auto next_member = members.begin();
  const int64_t branch_count = std::ssize(forest.nodes);
  for (int64_t i = 0; i < branch_count; ++i) {
    TreeNode& node = forest.nodes[i];
    if (node.mode < 0 || node.mode > kMember) fail("there is no mode {}", node.mode);
    for (const size_t side : {0, 1}) {
      int64_t& child = node.children[side];
      const bool is_leaf = entry(child_is_leaf[side], i) != 0;
      if (child < 0 || child >= (is_leaf ? kMaxSize : branch_count)) fail("node {} has the invalid child {}", i, child);
      if (is_leaf) child += branch_count;
    }
    while (node.mode == kMember && next_member != members.end() && !std::isnan(*next_member++))
      node.values.push_back(next_member[-1]);
  }
  const Ints targets = op.integers("leaf_targetids");
  const Doubles weights = get_floats(op, "leaf_weights");
  for (int64_t i = 0; i < std::ssize(targets); ++i)
    forest.nodes.push_back({.values = {entry(weights, i)}, .targets = {targets[i]}});
  return forest;
}

// The older ops identify a node by its tree and an id within it. `prefix` starts the names of the leaves' attributes.
Forest read_legacy_forest(const Operation& op, std::string_view prefix) {
  const auto* mode_names = op.get<std::vector<std::string>>("nodes_modes");
  if (!mode_names) fail("the attribute nodes_modes is missing");
  Ints modes;
  for (const std::string& name : *mode_names) {
    modes.push_back(std::ranges::find(kModeNames, name) - kModeNames.begin());
    if (modes.back() == kMember || modes.back() > kLeaf) fail("there is no mode {}", quote(name));
  }
  Forest forest{read_nodes(op, modes, get_floats(op, "nodes_values"))};
  const Ints trees = op.integers("nodes_treeids"), ids = op.integers("nodes_nodeids");
  std::map<std::pair<int64_t, int64_t>, int64_t> indices;
  for (int64_t i = 0; i < std::ssize(modes); ++i) {
    if (!indices.try_emplace({entry(trees, i), entry(ids, i)}, i).second)
      fail("tree {} has node {} twice", trees[i], ids[i]);
    if (i == 0 || trees[i] != trees[i - 1]) forest.roots.push_back(i);
  }
  const auto find_index = [&](int64_t tree, int64_t id) {
    const auto found = indices.find({tree, id});
    if (found == indices.end()) fail("tree {} has no node {}", tree, id);
    return found->second;
  };
  for (int64_t i = 0; i < std::ssize(modes); ++i) {
    if (modes[i] == kLeaf) continue;
    for (int64_t& child : forest.nodes[i].children) child = find_index(trees[i], child);
  }
  const auto get_list = [&](std::string_view suffix) { return op.integers(lathe::format("{}_{}", prefix, suffix)); };
  const Ints leaf_trees = get_list("treeids"), leaf_ids = get_list("nodeids"), targets = get_list("ids");
  const Doubles weights = get_floats(op, lathe::format("{}_weights", prefix));
  for (int64_t i = 0; i < std::ssize(targets); ++i) {
    TreeNode& leaf = forest.nodes[find_index(entry(leaf_trees, i), entry(leaf_ids, i))];
    leaf.values.push_back(entry(weights, i));
    leaf.targets.push_back(targets[i]);
  }
  return forest;
}

// Nothing for a target to which no leaf contributed.
using Scores = std::vector<std::optional<double>>;

// ONNX Runtime sums in float32 unless the input is double, and that rounding decides a tied vote.
DataType get_compute_type(const Evaluation& call) {
  return call.input(0).dtype() == DataType::Double ? DataType::Double : DataType::Float;
}

void accumulate(std::optional<double>& score, double weight, DataType type, size_t aggregate = kSum) {
  const double total = !score              ? weight
                       : aggregate == kMin ? std::min(*score, weight)
                       : aggregate == kMax ? std::max(*score, weight)
                                           : *score + weight;
  score = type == DataType::Float ? static_cast<float>(total) : total;
}

Scores compute_scores(const Forest& forest, std::span<const double> example, int64_t target_count, DataType type,
                      size_t aggregate) {
  Scores scores(static_cast<size_t>(target_count));
  for (const int64_t root : forest.roots) {
    const TreeNode& leaf = forest.find_leaf(root, example);
    for (size_t i = 0; i < leaf.targets.size(); ++i) {
      const int64_t target = leaf.targets[i];
      if (target < 0 || target >= target_count) fail("there is no target {} among {} targets", target, target_count);
      accumulate(scores[target], leaf.values[i], type, aggregate);
    }
  }
  return scores;
}

Doubles fill_missing_scores(const Scores& scores) {
  Doubles values;
  for (const auto& score : scores) values.push_back(score.value_or(0));
  return values;
}

void infer_tree_regressor(Inference& call) {
  set_score_shape(call, 0, call.op.has("n_targets") ? call.op.integer("n_targets") : Dim());
}

void run_regression(Evaluation& call, const Forest& forest, size_t aggregate) {
  const DataType type = get_compute_type(call);
  const Examples examples(call, type);
  const int64_t target_count = count_attribute(call.op, "n_targets");
  const Doubles base = get_floats(call.op, "base_values");
  if (!base.empty() && std::ssize(base) != target_count)
    fail("base_values has {} elements for {} targets", base.size(), target_count);
  Doubles output;
  for (int64_t row = 0; row < examples.count; ++row) {
    const Scores sums = compute_scores(forest, examples.get_row(row), target_count, type, aggregate);
    Doubles scores = fill_missing_scores(sums);
    for (size_t i = 0; i < scores.size(); ++i) {
      if (aggregate == kAverage) scores[i] /= static_cast<double>(forest.roots.size());
      // As in ONNX Runtime, one of several targets gets its base value only if a leaf contributed to it.
      if (!base.empty() && (sums[i] || target_count == 1)) scores[i] += base[i];
    }
    append_scores(call.op, std::move(scores), output);
  }
  set_scores(call, 0, output);
}

void run_tree_ensemble(Evaluation& call) {
  const int64_t aggregate = call.op.integer("aggregate_function");
  if (aggregate < 0 || aggregate > kMax) fail("there is no aggregate_function {}", aggregate);
  run_regression(call, read_forest(call.op), static_cast<size_t>(aggregate));
}

void run_tree_regressor(Evaluation& call) {
  run_regression(call, read_legacy_forest(call.op, "target"),
                 choice_of(call.op, "aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"}));
}

// Adds `base` to the scores of two classes as ONNX Runtime does, and returns the score that decides for the second
// class. Leaves one score if the other is to be derived from it.
double finish_binary_scores(Scores& scores, const Doubles& base, DataType type) {
  if (base.size() == 2 && scores[1]) {
    scores[1] = scores[0];
    accumulate(scores[1], base[1], type);
    if (scores[0]) scores[0] = -*scores[1];
  } else if (!base.empty() && scores[0]) {
    accumulate(scores[0], base[0], type);
  }
  const double deciding_score = scores[1].value_or(scores[0].value_or(0));
  if (base.size() < 2 && !scores[1]) scores.pop_back();
  return deciding_score;
}

void run_tree_classifier(Evaluation& call) {
  const Forest forest = read_legacy_forest(call.op, "class");
  const DataType type = get_compute_type(call);
  const Examples examples(call, type);
  const int64_t class_count = call.output_dims(1)[1];
  const Doubles base = get_floats(call.op, "base_values"), weights = get_floats(call.op, "class_weights");
  const Ints targets = call.op.integers("class_ids");
  if (class_count < 2 || targets.empty() || std::ssize(base) > class_count) {
    fail("TreeEnsembleClassifier cannot be run with {} classes, {} weights and {} base_values", class_count,
         targets.size(), base.size());
  }
  // Exporters give a binary classifier one score: a probability if no weight is negative, and else a margin.
  const bool has_one_score = class_count == 2 && std::ranges::min(targets) == std::ranges::max(targets);
  const bool is_probability = has_one_score && std::ranges::min(weights) >= 0;
  // With two scores, ONNX Runtime returns the class index in place of an integer label.
  if (class_count == 2 && !has_one_score && call.op.integers(kIntegerLabels, {0, 1}) != Ints{0, 1} &&
      call.output_dtype(0) != DataType::String) {
    fail("TreeEnsembleClassifier cannot be run with weights for both of two classes and labels other than 0 and 1");
  }
  const FirstClassScore first_class = is_probability                  ? FirstClassScore::Complement
                                      : has_one_score || base.empty() ? FirstClassScore::Negation
                                                                      : FirstClassScore::None;
  Ints classes;
  Doubles output;
  for (int64_t row = 0; row < examples.count; ++row) {
    Scores scores = compute_scores(forest, examples.get_row(row), class_count, type, kSum);
    if (class_count == 2) {
      classes.push_back(finish_binary_scores(scores, base, type) > (is_probability ? 0.5 : 0) ? 1 : 0);
    } else {
      for (size_t i = 0; i < base.size(); ++i) accumulate(scores[i], base[i], type);
      classes.push_back(std::ranges::max_element(scores) - scores.begin());
    }
    append_scores(call.op, fill_missing_scores(scores), output, first_class);
  }
  set_labels(call, kIntegerLabels, classes);
  set_scores(call, 1, output);
}

constexpr auto kOps = std::to_array<OpDef>({
    ml_op(
        "TreeEnsembleClassifier", [](Inference& call) { set_score_shape(call, 1, infer_labels(call, kIntegerLabels)); },
        run_tree_classifier),
    ml_op("TreeEnsembleRegressor", infer_tree_regressor, run_tree_regressor),
    ml_op("TreeEnsemble", infer_tree_regressor, run_tree_ensemble),
});

}  // namespace

OpFamily ml_tree_ops() { return kOps; }

}  // namespace lathe
