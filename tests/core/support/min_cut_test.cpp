#include "support/min_cut.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

namespace lathe {
namespace {

struct Term {
  std::vector<MinCut::Variable> unset;
  std::vector<MinCut::Variable> set;
  int64_t cost;
};

int64_t cost_of(const std::vector<Term>& terms, const std::vector<bool>& values) {
  const auto is_true = [&](MinCut::Variable variable) { return values[variable]; };
  int64_t total = 0;
  for (const Term& term : terms) {
    if (!std::ranges::all_of(term.unset, is_true) && std::ranges::any_of(term.set, is_true)) total += term.cost;
  }
  return total;
}

}  // namespace

TEST_CASE("the cut is the cheapest assignment, with the fewest variables set", "[min_cut]") {
  constexpr unsigned kVariables = 7;
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    MinCut cut;
    for (unsigned i = 0; i < kVariables; ++i) cut.add_variable();
    std::vector<Term> terms(12);
    for (Term& term : terms) {
      const auto pick = [&] { return static_cast<MinCut::Variable>(random() % (kVariables + 2)); };
      term = {{pick()}, {pick()}, static_cast<int64_t>(random() % 9)};
      auto& longer = random() % 2 == 0 ? term.unset : term.set;
      while (random() % 2 == 0) longer.push_back(pick());
      if (&longer == &term.set) {
        cut.pay_if_any_set(term.unset[0], term.set, term.cost);
      } else {
        cut.pay_if_any_unset(term.unset, term.set[0], term.cost);
      }
    }
    std::vector<bool> found = cut.solve();
    found.resize(kVariables + 2);
    const auto grade = [&](const std::vector<bool>& values) {
      return std::pair(cost_of(terms, values), std::count(values.begin(), values.end(), true));
    };
    auto best = grade(found);
    for (unsigned bits = 0; bits < 1U << kVariables; ++bits) {
      std::vector<bool> values{false, true};
      for (unsigned i = 0; i < kVariables; ++i) values.push_back((bits >> i & 1) != 0);
      best = std::min(best, grade(values));
    }
    REQUIRE(best == grade(found));
  }
}

}  // namespace lathe
