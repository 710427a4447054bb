// Sequences that are too long for inference to follow element by element.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "error_of.h"
#include "runtime/executor.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

constexpr int64_t kLength = 300;

Model parse_graph_text(std::string_view graph) {
  return parse_model(lathe::format(R"(<ir_version: 10, opset_import: ["" : 18]> {})", graph));
}

TEST_CASE("a Loop edits a long sequence while its earlier state is still read", "[long_sequence]") {
  const Model model = parse_graph_text(R"(g (int64 count) => (y, lengths) <int64 zero = {0}> {
    empty = SequenceEmpty <dtype = 7> ()
    all, lengths = Loop (count, "", empty) <body = b (int64 i, bool c, seq(int64[]) s) => (d, t, length) {
      d = Identity (c)
      prepended = SequenceInsert (s, i, zero)
      appended = SequenceInsert (prepended, zero)
      t = SequenceErase (appended)
      length = SequenceLength (s)
    }>
    y = ConcatFromSequence <axis = 0, new_axis = 1> (all)
  })");
  const std::vector<Datum> outputs = Executor(model).run({Tensor::scalar(kLength)});
  Ints expected;
  for (int64_t i = 0; i < kLength; ++i) expected.push_back(i);
  CHECK(to_integers(outputs[1].tensor) == expected);
  CHECK(to_integers(outputs[0].tensor) == Ints(expected.rbegin(), expected.rend()));
}

TEST_CASE("ConcatFromSequence checks every shape of a long sequence", "[long_sequence]") {
  const Model model = parse_graph_text("g (seq(float[]) s) => (y) { y = ConcatFromSequence <axis = 0> (s) }");
  const auto concatenate_with = [&](Ints last_dims) {
    std::vector<Datum> items(kLength, Tensor::zeros(DataType::Float, {1, 2}));
    items.emplace_back(Tensor::zeros(DataType::Float, std::move(last_dims)));
    return Executor(model).run({Datum::sequence(std::move(items))})[0].tensor;
  };
  CHECK(concatenate_with({5, 2}).dims() == Ints{kLength + 5, 2});
  CHECK_THAT(error_of([&] { concatenate_with({1, 3}); }), Catch::Matchers::ContainsSubstring("ConcatFromSequence"));
}

TEST_CASE("the abstract value of a long sequence has a constant size", "[long_sequence]") {
  const Abstract value = Abstract::of(Datum::sequence(std::vector<Datum>(kLength, Tensor::scalar(1.0F))));
  CHECK(value.length == kLength);
  CHECK(value.element().dtype == DataType::Float);
  CHECK(!value.items);
}

}  // namespace
}  // namespace lathe
