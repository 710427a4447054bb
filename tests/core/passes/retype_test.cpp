#include "passes/retype.h"

#include <bit>
#include <catch2/catch_test_macros.hpp>

#include "ir/verify.h"
#include "tensor/convert.h"
#include "tensor/lazy_cast.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

// The nodes after every float group that may has become float16.
std::vector<std::string> halved(const std::string& graph) {
  Model model = parse_model("<ir_version: 9, opset_import: [\"\" : 18]>\n" + graph);
  Rewriter rw(model);
  std::vector<Retyping> changes;
  for_each_node(*model.graph, [&](Node& node) {
    for (const TypeGroup& group : type_groups(node)) {
      if (group.type == DataType::Float && group.allows(DataType::Float16))
        changes.push_back({&node, group, DataType::Float16});
    }
  });
  REQUIRE(rw.attempt("retype", *changes[0].node, [&] { return retype(changes, rw); }));
  verify(model);
  std::vector<std::string> nodes;
  for_each_node(*model.graph, [&](const Node& node) {
    nodes.push_back(lathe::format("{} {}", node.op_type, node.output()->dtype()));
  });
  return nodes;
}

}  // namespace

TEST_CASE("retyped nodes share the Casts on their border", "[retype]") {
  CHECK(join(halved(R"(g (float[2] x, float[1] s) => (float[2] y, float[?] z) <float[2] w = {1, 2}> {
                         a = Relu (x)  y = Sum (a, x, w)  z = Resize (y, "", s) })"),
             ", ") == "Cast float16, Relu float16, Sum float16, Cast float, Resize float16, Cast float");
}

TEST_CASE("retyping reaches attributes and subgraphs", "[retype]") {
  CHECK(join(halved(R"(g (int64[1] n, bool c) => (float[?] y) {
                         a = ConstantOfShape (n)  b = Cast <to = 1> (n)
                         y = If (c) <then_branch = t () => (float[?] p) { p = Add (a, b) },
                                     else_branch = e () => (float[?] q) { q = Neg (a) }> })"),
             ", ") ==
        "ConstantOfShape float16, Cast float16, If float, Add float16, Cast float, Neg float16, Cast float");
}

TEST_CASE("a lazy cast to 16 bits rounds as the plain conversion does", "[retype]") {
  std::vector<float> values;
  // Every exponent, with the ties of both types and their neighbours.
  for (uint32_t top = 0; top < 1U << 20; top += 3) {
    for (const uint32_t low : {0U, 1U, 0xFFFU}) values.push_back(std::bit_cast<float>(top << 12 | low));
  }
  const Tensor floats = Tensor::of({std::ssize(values)}, values);
  for (const DataType type : {DataType::Float16, DataType::Bfloat16}) {
    const Tensor lazy = lazy_cast(floats, type);
    const Tensor wanted = from_doubles(type, floats.dims(), to_doubles(floats));
    StringSink written;
    lazy.write_to(written);
    CHECK(lazy.has_recipe());
    CHECK((written.take() == text_of(wanted.bytes())));
    CHECK(same_bits(lazy, wanted));
  }
}

}  // namespace lathe
