// Random expressions, built both as dimensions and from plain numbers, must agree in every respect.
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <string_view>

#include "abstract/dim.h"

namespace lathe {
namespace {

__extension__ using Wide = __int128;

constexpr size_t kSymbols = 4;  // Named a, b, c and d.
constexpr size_t kPoints = 12;
constexpr std::array<Bounds, kSymbols> kSymbolBounds{kSizeBounds, kSizeBounds, Bounds{1, 40}, Bounds{}};

using Point = std::array<int64_t, kSymbols>;

Wide plain_floor_div(Wide a, Wide b) { return (a - (a % b + b) % b) / b; }

// Evaluates with Python's precedence and rounding.
class Python {
 public:
  Python(std::string_view text, const Point& point) : text_(text), point_(point) {}

  Wide sum() {
    Wide value = term();
    while (text_.starts_with(" + ") || text_.starts_with(" - "))
      value += (take(" + ") || !take(" - ")) ? term() : -term();
    return value;
  }

  bool is_done() const { return text_.empty(); }

 private:
  bool take(std::string_view token) {
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  Wide term() {
    Wide value = unary();
    while (true) {
      if (take(" * ")) {
        value *= unary();
      } else if (take(" // ")) {
        value = plain_floor_div(value, unary());
      } else if (take(" % ")) {
        const Wide divisor = unary();
        value -= divisor * plain_floor_div(value, divisor);
      } else {
        return value;
      }
    }
  }

  Wide unary() {
    if (take("-")) return -unary();
    const bool is_min = take("min");
    take("max");
    if (take("(")) {
      Wide value = sum();
      while (take(", ")) value = is_min ? std::min(value, sum()) : std::max(value, sum());
      take(")");
      return value;
    }
    for (size_t i = 0; i < kSymbols; ++i) {
      if (take(std::string_view("abcd").substr(i, 1))) return point_[i];
    }
    Wide value = 0;
    for (; !text_.empty() && text_[0] >= '0' && text_[0] <= '9'; text_.remove_prefix(1)) {
      value = value * 10 + (text_[0] - '0');
    }
    return value;
  }

  std::string_view text_;
  Point point_;
};

// An expression and its value at each point, which is missing where the model would have failed.
struct Sample {
  Dim dim;
  std::array<std::optional<int64_t>, kPoints> values;
  std::string recipe;
};

struct Operation {
  const char* name;
  Dim (*symbolic)(const Dim&, const Dim&);
  std::optional<Wide> (*plain)(Wide, Wide);
};

using Plain = std::optional<Wide>;

const std::array<Operation, 11> kOperations{{
    {"add", [](const Dim& a, const Dim& b) { return a + b; }, [](Wide a, Wide b) -> Plain { return a + b; }},
    {"sub", [](const Dim& a, const Dim& b) { return a - b; }, [](Wide a, Wide b) -> Plain { return a - b; }},
    {"mul", [](const Dim& a, const Dim& b) { return a * b; }, [](Wide a, Wide b) -> Plain { return a * b; }},
    {"floor_div", floor_div, [](Wide a, Wide b) { return b == 0 ? Plain() : plain_floor_div(a, b); }},
    {"ceil_div", ceil_div, [](Wide a, Wide b) { return b == 0 ? Plain() : -plain_floor_div(-a, b); }},
    {"truncating_div", truncating_div, [](Wide a, Wide b) { return b == 0 ? Plain() : a / b; }},
    {"floor_mod", floor_mod, [](Wide a, Wide b) { return b == 0 ? Plain() : (a % b + b) % b; }},
    {"exact_div", exact_div, [](Wide a, Wide b) { return b == 0 ? Plain() : a / b; }},
    {"min", minimum, [](Wide a, Wide b) -> Plain { return std::min(a, b); }},
    {"max", maximum, [](Wide a, Wide b) -> Plain { return std::max(a, b); }},
    // A refusal stands as -1, which no broadcast that succeeds can equal.
    {"broadcast", [](const Dim& a, const Dim& b) { return broadcast(a, b).value_or(-1); },
     [](Wide a, Wide b) { return a < 0 || b < 0 || (a != b && a != 1 && b != 1) ? Plain() : (a == 1 ? b : a); }},
}};

class Trial {
 public:
  Trial(uint64_t seed, std::span<const int64_t> constants) : random_(seed), constants_(constants) {
    for (size_t i = 0; i < kSymbols; ++i) {
      Sample& sample = samples_.emplace_back();
      sample.recipe = std::string(1, static_cast<char>('a' + i));
      sample.dim = Dim(Symbol{sample.recipe, 0, kSymbolBounds[i]});
      for (size_t at = 0; at < kPoints; ++at) {
        const auto value = static_cast<int64_t>(below(at < kPoints / 2 ? 3 : 40));
        points_[at][i] = std::clamp(below(4) == 0 ? -value : value, kSymbolBounds[i].low, kSymbolBounds[i].high);
        sample.values[at] = points_[at][i];
      }
    }
  }

  // Adds an expression. Says what is wrong with it, if anything is.
  std::string step() {
    const Sample next = combine(kOperations[below(kOperations.size())]);
    if (!next.dim.is_known()) return "";
    std::string fault = check_values(next);
    for (const Sample& other : samples_) {
      if (fault.empty() && !agrees_on_order(next, other)) fault = "comparison with " + other.recipe;
    }
    samples_.push_back(next);
    return fault.empty() ? "" : next.recipe + " = " + to_string(next.dim) + ": wrong " + fault;
  }

  size_t known_count() const { return samples_.size() - kSymbols; }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  Sample pick(size_t constant_percent) {
    if (below(100) >= constant_percent) return samples_[below(samples_.size())];
    const int64_t value = constants_[below(constants_.size())];
    Sample sample{value, {}, std::to_string(value)};
    sample.values.fill(value);
    return sample;
  }

  Sample combine(const Operation& operation) {
    const Sample a = pick(10);
    const Sample b = pick(45);
    Sample result{operation.symbolic(a.dim, b.dim), {}, operation.name + ("(" + a.recipe + ", " + b.recipe + ")")};
    for (size_t at = 0; at < kPoints; ++at) {
      const Plain value = a.values[at] && b.values[at] ? operation.plain(*a.values[at], *b.values[at]) : Plain();
      if (value && *value == static_cast<int64_t>(*value)) result.values[at] = static_cast<int64_t>(*value);
    }
    return result;
  }

  std::string check_values(const Sample& sample) const {
    const std::string text = to_string(sample.dim);
    for (size_t at = 0; at < kPoints; ++at) {
      if (!sample.values[at]) continue;
      const int64_t value = *sample.values[at];
      if (value < sample.dim.bounds().low || value > sample.dim.bounds().high) return "bounds";
      Python python(text, points_[at]);
      if (python.sum() != value || !python.is_done()) return "text";
      const Dim fixed = substitute(sample.dim, [&](const Symbol& symbol) { return points_[at][symbol.name[0] - 'a']; });
      if (fixed.is_known() && fixed != value) return "substitution";
    }
    return "";
  }

  static bool agrees_on_order(const Sample& a, const Sample& b) {
    const std::optional<bool> equal = decide_equal(a.dim, b.dim);
    const std::optional<bool> at_most = decide_less_equal(a.dim, b.dim);
    for (size_t at = 0; at < kPoints; ++at) {
      if (!a.values[at] || !b.values[at]) continue;
      if (equal == (*a.values[at] != *b.values[at]) || at_most == (*a.values[at] > *b.values[at])) return false;
    }
    return true;
  }

  std::mt19937_64 random_;
  std::span<const int64_t> constants_;
  std::array<Point, kPoints> points_{};
  std::vector<Sample> samples_;
};

void run_trials(std::span<const int64_t> constants) {
  constexpr size_t kTrials = 250;
  constexpr size_t kSteps = 20;
  size_t known = 0;
  for (uint64_t seed = 0; seed < kTrials; ++seed) {
    Trial trial(seed, constants);
    std::string fault;
    for (size_t step = 0; step < kSteps && fault.empty(); ++step) fault = trial.step();
    CAPTURE(seed, fault);
    REQUIRE(fault.empty());
    known += trial.known_count();
  }
  // Unknown is always sound, so it must not be the usual answer.
  CHECK(known > kTrials * kSteps / 2);
}

TEST_CASE("Dim: random expressions agree with plain evaluation", "[dim]") {
  run_trials(std::to_array<int64_t>({-3, -2, -1, 0, 1, 1, 2, 2, 3, 4, 6, 7}));
}

TEST_CASE("Dim: random expressions stay right near the ends of int64", "[dim]") {
  constexpr Bounds kEnds;
  run_trials(std::to_array<int64_t>(
      {kEnds.low, kEnds.low + 1, kEnds.high, kEnds.high - 1, kEnds.high / 2 + 1, kMaxSize, -1, 1, 2, 3}));
}

}  // namespace
}  // namespace lathe
