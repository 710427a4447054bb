// Random graphs against the passes, shape inference and the executor. docs/building.md tells how to run more of them.
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "fuzz/draft.h"
#include "fuzz/properties.h"
#include "passes/optimize.h"
#include "text/parser.h"

namespace lathe::fuzz {
namespace {

uint64_t from_environment(const char* name, uint64_t fallback) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : fallback;
}

// The seeds that fail, by property.
std::map<std::string, std::set<uint64_t>> search(uint64_t first, uint64_t count) {
  std::map<std::string, std::set<uint64_t>> failures;
  std::mutex mutex;
  std::atomic<uint64_t> next = first;
  std::vector<std::thread> threads(std::max(std::thread::hardware_concurrency(), 1U));
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const std::vector<PassGroup> pipeline = default_pipeline({});
      for (uint64_t seed = next++; seed < first + count; seed = next++) {
        const std::optional<Fault> fault = find_fault(generate(seed), pipeline);
        const std::lock_guard lock(mutex);
        if (fault) failures[fault->property].insert(seed);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return failures;
}

}  // namespace

TEST_CASE("random graphs keep their results", "[fuzz]") {
  const std::vector<PassGroup> pipeline = default_pipeline({});
  const auto failures = search(from_environment("FUZZ_SEED", 0), from_environment("FUZZ_GRAPHS", 400));
  for (const auto& [property, seeds] : failures) {
    uint64_t left = from_environment("FUZZ_SHOWN", 3);
    for (auto seed = seeds.begin(); seed != seeds.end() && left-- > 0; ++seed) {
      const std::string small = shrink(generate(*seed), pipeline, property);
      const std::string detail = find_fault(small, pipeline, property).value_or(Fault()).detail;
      FAIL_CHECK(lathe::format("{} fails on {} graphs, such as seed {}: {}\n{}", property, seeds.size(), *seed, detail,
                               small));
    }
  }
  CHECK(failures.empty());
}

TEST_CASE("random graphs run, and have many kinds of node", "[fuzz]") {
  std::set<std::string> ops;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const Model model = parse_model(generate(seed));
    for_each_node(*model.graph, [&](const Node& node) { ops.insert(node.domain.empty() ? node.op_type : "a call"); });
    std::vector<Datum> inputs;
    for (const Value* input : model.graph->inputs()) inputs.emplace_back(sample(*input, 0));
    INFO("seed " << seed);
    CHECK_NOTHROW(Tracer().run_graph(*model.graph, inputs));
  }
  CHECK(ops.size() >= 90);
}

TEST_CASE("the constants of a function keep their order", "[fuzz]") {
  const std::string text = R"(<ir_version: 9, opset_import: ["" : 18, "local" : 1]>
    g (float[2] x) => (float[2] y) { y = local.f (x) }
    <domain: "local", opset_import: ["" : 18]>
    f (a) => (b) { low = Constant <value = float {1}> () high = Constant <value = float {2}> () b = Clip (a, low, high) })";
  CHECK(find_fault(text, default_pipeline({})).value_or(Fault()).detail.empty());
}

TEST_CASE("a wrong rule is found, and shown on a small graph", "[fuzz]") {
  const Rule wrong{"drop-relu", "", op("Relu", any("x")), replace_with(any("x"))};
  const std::vector<PassGroup> pipeline{PassGroup("wrong", PassGroup::Mode::Once, {{"drop-relus", "", {wrong}}})};
  uint64_t seed = 0;
  while (seed < 400 && !find_fault(generate(seed), pipeline, "drop-relus")) ++seed;
  const std::string small = shrink(generate(seed), pipeline, "drop-relus");
  INFO(small);
  CHECK(find_fault(small, pipeline).value_or(Fault()).property == "drop-relus");
  CHECK(parse_model(small).graph->size() <= 2);
}

}  // namespace lathe::fuzz
