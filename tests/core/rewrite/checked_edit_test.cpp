// Edits by code that is not trusted. The package's tests cover what each refusal says.
#include "rewrite/checked_edit.h"

#include <catch2/catch_test_macros.hpp>

#include "analysis/infer.h"
#include "fuzz/draft.h"
#include "ir/verify.h"
#include "passes/optimize.h"
#include "support/random.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

// Makes edits at random among the values that a rule could reach, with no regard for what they mean.
class Vandal {
 public:
  explicit Vandal(uint64_t seed) : random_(seed) {}

  Outcome rewrite(const Match& match, Rewriter& rw) {
    if (!random_.one_in(3)) return rw.decline("not here");
    values_ = {match.root->output()};
    for (int i = 0; i < 8; ++i) wander();
    Values old = values_;
    CheckedEdit edit(match, rw);
    for (int64_t left = random_.between(0, 3); left > 0; --left) make(edit, rw);
    for (int64_t left = random_.between(1, 2); left > 0; --left) edit.replace(pick(old), pick(values_));
    if (Node* node = pick(values_).producer(); node && random_.one_in(4)) edit.erase(*node);
    const Outcome outcome = edit.apply();
    applied += outcome == Outcome::Rewritten;
    return outcome;
  }

  int applied = 0;

 private:
  Value& pick(const Values& values) { return *values[random_.next() % values.size()]; }

  void wander() {
    const Value& from = pick(values_);
    const bool goes_up = from.uses().empty() || random_.one_in(2);
    const Node* node = goes_up ? from.producer() : from.uses()[random_.next() % from.uses().size()].node;
    if (!node || node->is_return()) return;
    for (Value* value : goes_up ? node->inputs() : node->outputs()) {
      if (value) values_.push_back(value);
    }
  }

  void make(CheckedEdit& edit, Rewriter& rw) {
    Value& x = pick(values_);
    switch (random_.between(0, 4)) {
      case 0: return values_.push_back(edit.make("Identity", {&x}).output());
      case 1: return values_.push_back(edit.make("Add", {&x, &pick(values_)}).output());
      case 2: return values_.push_back(edit.make("vendor.Op", {&x}).output());
      case 3: return values_.push_back(&rw.constant(Tensor::list({random_.between(-1, 3)})));
      default:
        if (Node* like = x.producer()) values_.push_back(edit.remake(*like, like->inputs()).output(x.output_index()));
    }
  }

  Random random_;
  Values values_;
};

}  // namespace

TEST_CASE("whatever a checked edit is asked, the graph stays valid and the passes can go on", "[checked-edit]") {
  int applied = 0;
  // 767 changes a size further down.
  std::vector<uint64_t> seeds{767};
  for (uint64_t seed = 0; seed < 300; ++seed) seeds.push_back(seed);
  for (const uint64_t seed : seeds) {
    const std::string text = fuzz::generate(seed);
    INFO("seed " << seed << "\n" << text);
    Model model = parse_model(text);
    const auto names_of = [](const Values& values) {
      std::string names;
      for (const Value* value : values) names += value->name + " ";
      return names;
    };
    const std::string outputs = names_of(model.graph->outputs());

    Vandal vandal(seed);
    const auto has_output = [](const Value&, const Match& match) { return match.root->output() != nullptr; };
    const auto rewrite = [&](const Match& match, Rewriter& rw) { return vandal.rewrite(match, rw); };
    std::vector<PassGroup> pipeline = default_pipeline({});
    const Pass pass{.name = "vandal", .rules = {{"vandal", "", op("*").where(has_output), rewrite}}};
    pipeline.insert(pipeline.begin(), PassGroup("first", PassGroup::Mode::Once, {pass}));
    REQUIRE_NOTHROW(optimize(model, {}, pipeline));
    applied += vandal.applied;

    CHECK(names_of(model.graph->outputs()) == outputs);
    Model again = parse_model(print_model(model));
    CHECK_NOTHROW(infer_shapes(again));
  }
  CHECK(applied > 150);
}

}  // namespace lathe
