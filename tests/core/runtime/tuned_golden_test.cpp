// Runs tests/executor: each model with the tuned paths, on every instruction set that this processor has, against the
// plain kernels. The expected half lists the nodes that are left with work, so it shows what was fused or fell back.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>

#include "analysis/infer.h"
#include "golden.h"
#include "instruction_sets.h"
#include "runtime/executor.h"
#include "support/hash.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

struct Draw {
  int64_t size;  // Of every symbolic dimension.
  bool has_specials;
};

double element(DataType type, uint64_t bits, bool has_specials) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr std::array kSpecials{std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, 0.0, -0.0};
  if (!is_float(type)) return static_cast<double>(bits % (bit_width(type) == 8 && is_integer(type) ? 256 : 2));
  if (has_specials && bits % 61 < kSpecials.size()) return kSpecials[bits % 61];
  return (static_cast<double>(bits % 4096) / 1024) - 2;
}

// Inputs whose names start with `w` stand for weights: they stay finite, and are tried as constants too.
std::vector<Datum> draw_inputs(const Model& model, const Draw& draw) {
  std::vector<Datum> inputs;
  for (const Value* input : required_inputs(*model.graph)) {
    const Abstract sized = map_dims(believe(*input->annotation.type, input->name),
                                    [&](const Dim& dim) { return dim.is_constant() ? dim : draw.size; });
    std::vector<double> values(sized.count().value());
    const bool has_specials = draw.has_specials && !input->name.starts_with('w');
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = element(sized.dtype, mix(mix(input->id(), i), 0), has_specials);
    inputs.emplace_back(from_doubles(sized.dtype, *sized.static_shape(), values));
  }
  return inputs;
}

void freeze_weights(Model& model) {
  const std::vector<Datum> values = draw_inputs(model, {1, false});
  const Values inputs = required_inputs(*model.graph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]->name.starts_with('w')) model.graph->set_initializer(*inputs[i], values[i].tensor);
  }
}

// Empty if there is none.
std::string first_difference(const Tensor& wanted, const Tensor& got) {
  if (to_string(wanted) != to_string(got)) return to_string(wanted) + " became " + to_string(got);
  const std::vector<double> a = to_doubles(wanted);
  const std::vector<double> b = to_doubles(got);
  double largest = 0;
  for (const double value : a) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  const double share = !is_float(wanted.dtype()) ? 0 : bit_width(wanted.dtype()) == 16 ? 1e-2 : 1e-5;
  for (size_t i = 0; i < a.size(); ++i) {
    const bool is_same = a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]));
    if (!is_same && !(std::abs(a[i] - b[i]) <= share * largest))
      return lathe::format("{} became {} at {}", a[i], b[i], i);
  }
  return "";
}

void check_against_plain(const Model& model) {
  constexpr std::array kDraws{Draw{3, false}, Draw{1, false}, Draw{3, true}};
  std::vector<std::vector<Datum>> wanted;
  wanted.reserve(kDraws.size());
  for (const Draw& draw : kDraws) wanted.push_back(Executor(model, {.plain = true}).run(draw_inputs(model, draw)));
  int threads = 3;
  for_each_instruction_set([&] {
    Executor executor(model, {.threads = std::exchange(threads, 1)});
    for (size_t i = 0; i < kDraws.size(); ++i) {
      const std::vector<Datum> got = executor.run(draw_inputs(model, kDraws[i]));
      for (size_t j = 0; j < got.size(); ++j) {
        INFO("draw " << i << ", output " << model.graph->outputs()[j]->name);
        CHECK(first_difference(wanted[i][j].tensor, got[j].tensor) == std::string());
      }
    }
  });
}

std::string outcome(const std::string& input) {
  Model model = parse_model(input);
  try {
    Executor(model).run(draw_inputs(model, {3, false}));
  } catch (const Error& error) {
    return lathe::format("# error: {}: {}\n", error.node, error.message);
  }
  check_against_plain(model);
  freeze_weights(model);
  check_against_plain(model);

  Executor executor(model, {.profile = true});
  executor.run(draw_inputs(model, {3, false}));
  std::vector<std::string> working;
  for (const NodeTime& time : executor.profile()) {
    const auto [node, work] = time.activity;
    if (work != Work::Transfer) working.push_back((work == Work::Plain ? "plain " : "") + node->op_type);
  }
  return "# " + (working.empty() ? "nothing" : join(working, ", ")) + "\n";
}

}  // namespace

TEST_CASE("the tuned paths agree with the plain kernels", "[runtime][golden]") {
  check_goldens("tests/executor", outcome);
}

}  // namespace lathe
