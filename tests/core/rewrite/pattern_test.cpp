#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "ir/verify.h"
#include "rewrite/pass.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

using Catch::Matchers::ContainsSubstring;
using Mode = PassGroup::Mode;

Model model_of(const std::string& body) {
  return parse_model(R"(<ir_version: 9, opset_import: ["" : 18, "vendor" : 1]>
    g (float[2] x, float[2] u) => (float[?] y) <float two = {2}, int32 three = {3}> {)" +
                     body + "}");
}

// The bindings of the first match at the node that makes y.
std::string matched(const Pattern& pattern, const std::string& body) {
  const Model model = model_of(body);
  std::string text = "no match";
  match(pattern, *model.graph->outputs()[0]->producer(), [&](const Match& m) {
    std::vector<std::string> parts;
    for (const Match::Binding& binding : m.bindings) {
      std::string part = std::string(binding.name) + "=" + (binding.value ? binding.value->name : "");
      for (const Value* value : binding.list) part += value ? value->name + ";" : ";";
      parts.push_back(part);
    }
    text = join(parts, " ");
    return true;
  });
  return text;
}

std::string nodes_of(const Model& model) {
  verify(model);
  std::vector<std::string> lines;
  for (const Node& node : *model.graph) lines.push_back(print_node(node));
  return join(lines, "; ");
}

Pass pass_of(const std::string& name, const Pattern& source, const Pattern& target) {
  return {.name = name, .rules = {{name, "", source, replace_with(target)}}};
}

Pass renaming(const std::string& from, const std::string& to) {
  return pass_of(from + "-to-" + to, op(from, any("x")), op(to, any("x")));
}

std::string rewritten(std::vector<Pass> passes, const std::string& body) {
  Model model = model_of(body);
  Rewriter rw(model);
  PassGroup("test", Mode::Once, std::move(passes)).run(rw);
  return nodes_of(model);
}

}  // namespace

TEST_CASE("a name that occurs twice stands for one value", "[pattern]") {
  CHECK(matched(op("Mul", any("a"), any("a")), "y = Mul (x, x)") == "a=x");
  CHECK(matched(op("Mul", any("a"), any("a")), "y = Mul (x, u)") == "no match");
  const Pattern same_op_twice = op("*", op("*", any("a")).op_as("f")).op_as("f");
  CHECK(matched(same_op_twice, "t = Neg (x) y = Neg (t)") == "f=y a=x");
  CHECK(matched(same_op_twice, "t = Abs (x) y = Neg (t)") == "no match");
}

TEST_CASE("a predicate sees the other bindings", "[pattern]") {
  const auto differs = [](const Value& value, const Match& m) { return &value != &m["a"]; };
  CHECK(matched(op("Mul", any("a"), any("b").where(differs)), "y = Mul (x, u)") == "a=x b=u");
  CHECK(matched(op("Mul", any("a"), any("b").where(differs)), "y = Mul (x, x)") == "no match");
}

TEST_CASE("rest takes the inputs between fixed ones", "[pattern]") {
  const Pattern sum = op("Sum", any("a"), rest("more"), any("z"));
  CHECK(matched(sum, "y = Sum (x, u, two, x)") == "a=x more=u;two; z=x");
  CHECK(matched(sum, "y = Sum (x, u)") == "a=x more= z=u");
  CHECK(matched(sum, "y = Sum (x)") == "no match");
  CHECK(matched(op("Clip", any(), rest("limits")), R"(y = Clip (x, "", two))") == "limits=;two;");
  const Pattern of_inputs = op("Sum", rest().where([](const Value& value, const Match&) { return value.is_input(); }));
  CHECK(matched(of_inputs, "y = Sum (x, u)").empty());
  CHECK(matched(of_inputs, "y = Sum (x, two)") == "no match");
  CHECK_THROWS_WITH(op("Sum", rest(), rest()), ContainsSubstring("more than one rest"));
}

TEST_CASE("an op pattern checks name, domain, inputs and attributes", "[pattern]") {
  CHECK(matched(op("Add|Sub").as("n"), "y = Sub (x, u)") == "n=y");
  CHECK(matched(op("Sub", any()), "y = Sub (x, u)") == "no match");
  CHECK(matched(op("Relu"), "y = vendor.Relu (x)") == "no match");
  CHECK(matched(op("vendor.Relu", any("a")), "y = vendor.Relu (x)") == "a=x");
  CHECK(matched(op("*", any("a")), "y = vendor.Relu (x)") == "a=x");
  CHECK(matched(op("Softmax").with({{"axis", int64_t{-1}}}), "y = Softmax (x)").empty());
  CHECK(matched(op("Softmax").with({{"axis", int64_t{-1}}}), "y = Softmax <axis = 0> (x)") == "no match");
  CHECK(matched(op("Mul", any("a"), constant()), "y = Mul (two, x)") == "no match");
  CHECK(matched(op("Mul", any("a"), constant()).commuted(), "y = Mul (two, x)") == "a=x");
}

TEST_CASE("one_of backtracks and none_of excludes", "[pattern]") {
  const Pattern either = op("Add", one_of({any("a"), op("Neg", any("a"))}), any("a"));
  CHECK(matched(either, "n = Neg (x) y = Add (n, x)") == "a=x");
  CHECK(matched(either, "n = Neg (u) y = Add (n, x)") == "no match");
  const Pattern other = op("Abs", none_of({op("Neg"), op("Exp")}).as("a"));
  CHECK(matched(other, "t = Sin (x) y = Abs (t)") == "a=t");
  CHECK(matched(other, "t = Exp (x) y = Abs (t)") == "no match");
}

TEST_CASE("a scalar matches in any type, and is built as int64", "[pattern]") {
  CHECK(matched(op("Pow", any(), scalar(2)), "y = Pow (x, two)").empty());
  CHECK(matched(op("Pow", any(), scalar(3)), "y = Pow (x, three)").empty());
  CHECK(matched(op("Pow", any(), scalar(2)), "y = Pow (x, three)") == "no match");
  CHECK(rewritten({pass_of("square", op("Mul", any("a"), any("a")), op("Pow", any("a"), scalar(2)))},
                  "y = Mul (x, x)") == "y = Pow (x, const)");
}

TEST_CASE("a target reuses what the source bound", "[pattern]") {
  const Pattern source = op("Neg", op("LeakyRelu|Elu", any("a")).op_as("f"));
  CHECK(rewritten({pass_of("swap", source, op("*", op("Abs", any("a"))).op_as("f"))},
                  "t = Elu <alpha = 2.0> (x) y = Neg (t)") == "Abs = Abs (x); y = Elu <alpha = 2.0> (Abs)");
  CHECK(rewritten({pass_of("wrap", op("Sum", rest("all")).as("s"), op("Max", any("s"), rest("all")))},
                  "y = Sum (x, u)") == "y_1 = Sum (x, u); y = Max (y_1, x, u)");
  CHECK_THROWS_WITH(rewritten({pass_of("bad", op("Neg", new_tensor(Tensor::scalar(1.0F))), any())}, "y = Neg (x)"),
                    ContainsSubstring("makes a new value"));
}

TEST_CASE("a new parameter is made for each match, or once for all", "[pattern]") {
  const Pattern gain = new_parameter("gain", Tensor::scalar(1.0F), true);
  const Pass scale = pass_of("scale", op("Neg", any("a")), op("Sum", any("a"), gain, gain));
  const std::string body = "t = Neg (x) y = Neg (t)";
  CHECK(rewritten({scale}, body) == "t = Sum (x, gain_weight, gain_weight); y = Sum (t, gain_weight_1, gain_weight_1)");
  CHECK(rewritten({add_parameter(gain), scale}, body) == "t = Sum (x, gain, gain); y = Sum (t, gain, gain)");
}

TEST_CASE("passes are added to a group and removed by name", "[group]") {
  PassGroup group("g");
  group.add(renaming("Sin", "Cos"));
  group.add(renaming("Cos", "Tan"));
  group.add(renaming("Tan", "Exp"));
  CHECK_THROWS_WITH(group.add(renaming("Sin", "Cos")), ContainsSubstring("already has"));
  CHECK_THROWS_WITH(group.add({.name = "idle"}), ContainsSubstring("nothing to run"));
  CHECK(group.remove("Cos-to-Tan"));
  CHECK_FALSE(group.remove("Cos-to-Tan"));
  REQUIRE(group.size() == 2);
  CHECK(group.passes()[1].name == "Tan-to-Exp");
}

TEST_CASE("a group runs once or to a fixed point", "[group]") {
  Model model = model_of("y = Sin (x)");
  Rewriter rw(model);
  PassGroup group("g", Mode::Once,
                  {renaming("Tan", "Exp"), renaming("Exp", "Log"), renaming("Cos", "Tan"), renaming("Sin", "Cos")});
  CHECK(group.run(rw));
  CHECK(nodes_of(model) == "y = Cos (x)");
  group.set_mode(Mode::ToFixedPoint);
  CHECK(group.run(rw));
  CHECK(nodes_of(model) == "y = Log (x)");
  CHECK_FALSE(group.run(rw));
  CHECK(rw.log().warnings.empty());
}

TEST_CASE("the round limit names the rules that undo each other", "[group]") {
  Model model = model_of("t = Abs (x) y = Sin (t)");
  Rewriter rw(model);
  PassGroup("g", Mode::ToFixedPoint, {renaming("Sin", "Cos"), renaming("Cos", "Sin"), renaming("Abs", "Neg")}).run(rw);
  REQUIRE(rw.log().warnings.size() == 1);
  CHECK(rw.log().warnings[0].ends_with(": Cos-to-Sin, Sin-to-Cos"));
}

TEST_CASE("the log has each rewrite and each refusal, and a refusal leaves no trace", "[rewriter]") {
  Model model = model_of("a = Sin (x) b = Sin (a) c = Neg (b) y = Sin (c)");
  Rewriter rw(model, {.max_rewrites = 2, .log_entries = true});
  const Pass unsound = pass_of("unsound", op("Neg", any("a")), op("Not", any("a")));
  PassGroup("g", Mode::Once, {unsound, renaming("Sin", "Cos")}).run(rw);
  CHECK(nodes_of(model) == "a = Cos (x); b = Cos (a); c = Neg (b); y = Sin (c)");
  const std::vector<LogEntry>& entries = rw.log().entries;
  REQUIRE(entries.size() == 3);
  CHECK(entries[0].declined == "input 0 cannot be float[2]");
  CHECK(entries[1].rule == "Sin-to-Cos");
  CHECK(entries[1].removed.at(0).text == "a = Sin (x)");
  CHECK(entries[1].added.at(0).text == "a = Cos (x)");
  CHECK(entries[1].changed.at(0).text == "b = Sin (a)");
}

TEST_CASE("the verifier finds a value that is read before it is made", "[verify]") {
  const Model model = model_of("a = Sin (x) y = Cos (a)");
  Node& last = *model.graph->outputs()[0]->producer();
  model.graph->move_node(last, last.previous());
  CHECK_THROWS_WITH(verify(model), ContainsSubstring(R"("a" is read where it does not exist)"));
}

}  // namespace lathe
