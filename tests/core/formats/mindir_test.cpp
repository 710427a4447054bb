// What the recorded exports of MindSpore in tests/mindspore cannot show: forms that need another device or an older
// release, unusual control flow, limits and unsound files.
#include "formats/mindir.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <cmath>

#include "error_of.h"
#include "formats/documented_ops.h"
#include "formats/formats.h"
#include "formats/mindir_file.h"
#include "ir/verify.h"
#include "passes/optimize.h"
#include "runtime/executor.h"
#include "seeds.h"
#include "tensor/convert.h"

namespace lathe::proto::mindir {
namespace {

using namespace std::string_literals;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;
using Numbers = std::vector<double>;

Model read(const std::string& bytes, const DataFiles& data_files = {}) {
  keep_as_seed("mindir", bytes);
  Model model = read_model(memory_source(bytes), data_files);
  verify(model);
  return model;
}

std::string refusal(const std::string& bytes, const DataFiles& data_files = {}) {
  return error_of([&] { read(bytes, data_files); });
}

Datum data(Ints dims, const std::vector<float>& values) { return Tensor::of(std::move(dims), values); }

// The first output, which has to be the same before and after the passes.
Numbers result(const std::string& bytes, const std::vector<Datum>& inputs, const DataFiles& data_files = {}) {
  Model model = read(bytes, data_files);
  const Numbers plain = to_doubles(Executor(model, {.plain = true}).run(inputs)[0].tensor);
  optimize(model);
  CHECK_THAT(to_doubles(Executor(model).run(inputs)[0].tensor), Approx(plain).margin(1e-6));
  return plain;
}

Names names_of(const Values& values) {
  Names names;
  for (const Value* value : values) names.push_back(value->name);
  return names;
}

Graph taking(const Ints& dims) { return Graph().input("x", type(dims)); }

// x doubles for as long as `test` of x and 10 is what `repeats_if` says. The header reads `ten` from the main graph.
std::string doubling_loop(const std::string& test, bool repeats_if) {
  const Graph main = taking({}).constant("ten", real(10)).op("y", "REF::header", {"x"});
  Graph header{"header"}, trip{"trip"}, exit{"exit"};
  header.input("h").op("c", test, {"h", "ten"});
  header.op("s", "Switch", repeats_if ? Names{"c", "trip", "exit"} : Names{"c", "exit", "trip"})
      .op("r", "REF::s", {"h"});
  trip.input("t").op("twice", "Add", {"t", "t"}).op("again", "REF::header", {"twice"});
  exit.input("e").op("negative", "Neg", {"e"});
  return file(main, {header, trip, exit});
}

TEST_CASE("MindIR: the manual lists the supported ops", "[mindir]") {
  check_documented_ops("docs/mindir.md", mindir_ops());
}

TEST_CASE("MindIR: an argument is read alike in the three dialects", "[mindir]") {
  const std::string on_node = file(taking({2, 2})
                                       .constant("axes", flat_tuple("Tuple[value1,],", {1}))
                                       .op("y", "ReduceSum", {"x", "axes"}, {{"keep_dims", truth(true)}}));
  const std::string on_primitive = file(taking({2, 2}).constant("axes", tuple({1})).op("y", "REF::p", {"x", "axes"})) +
                                   primitive("p", "ReduceSum", {{"keep_dims", truth(true)}}) + number(13, 1);
  const std::string as_input = file(taking({2, 2})
                                        .constant("axes", tuple({1}))
                                        .constant("keep", truth(true))
                                        .op("y", "REF::p", {"x", "axes", "keep"})) +
                               primitive("p", "ReduceSum") + number(13, 3);
  for (const std::string& bytes : {on_node, on_primitive, as_input}) {
    CHECK(to_string(read(bytes).graph->outputs()[0]->abstract) == "float[2,1]");
    CHECK(result(bytes, {data({2, 2}, {1, 2, 3, 4})}) == Numbers{3, 7});
  }
}

TEST_CASE("MindIR: the names and attributes of the first releases", "[mindir]") {
  Graph graph = taking({1, 1, 2, 2});
  graph.op(
      "pool", "MaxPool", {"x"},
      {{"ksize", flat_tuple("Tuple[a,b,c,d,],", {1, 1, 1, 2})}, {"strides", integer(1)}, {"padding", text("SAME")}});
  graph.op("sum", "TensorAdd", {"pool", "x"}).op("pair", "make_tuple", {"x", "sum"}).op("both", "Pack", {"pair"});
  graph.op("parts", "Unpack", {"both"}).constant("last", integer(-1)).op("y", "tuple_getitem", {"parts", "last"});
  CHECK(result(file(graph), {data({1, 1, 2, 2}, {1, 2, 4, 3})}) == Numbers{3, 4, 8, 6});
}

TEST_CASE("MindIR: the interface keeps its order and types, with names that do not clash", "[mindir]") {
  Graph graph = Graph().input("net:output", type({-1, 2})).input("net:k", type({}, DataType::Int32));
  graph.input("net:any", type({-2})).weight("other:k", floats({1}, {3})).op("sum", "Add", {"net:output", "other:k"});
  graph.constant("k", integer(7)).op("all", "MakeTuple", {"sum", "net:k", "sum", "k"});
  const Model model = read(file(graph));
  CHECK(names_of(model.graph->inputs()) == Names{"output", "k", "any"});
  CHECK(names_of(model.graph->outputs()) == Names{"output_0", "output_1", "output_2", "output_3"});
  CHECK(to_string(model.graph->inputs()[0]->abstract) == "float[output[0],2]");
  CHECK(to_string(model.graph->inputs()[1]->abstract) == "int32[]");
  CHECK(!model.graph->inputs()[2]->shape());
  CHECK(model.graph->outputs()[3]->abstract.number() == 7);
}

TEST_CASE("MindIR: depthwise weights have the multiplier first", "[mindir]") {
  const Graph graph =
      taking({1, 2, 1, 1}).weight("w", floats({2, 2, 1, 1}, {1, 2, 3, 4})).op("y", "DepthwiseConv2dNative", {"x", "w"});
  CHECK(result(file(graph), {data({1, 2, 1, 1}, {1, 10})}) == Numbers{1, 3, 20, 40});
}

TEST_CASE("MindIR: ops with their channels last", "[mindir]") {
  const std::pair nhwc{"format"s, text("NHWC")};
  const Datum x = data({1, 1, 3, 2}, {1, 2, 3, 4, 5, 6});
  const auto apply = [&](const std::string& op, const std::string& weight, const Names& inputs, Settings settings) {
    settings.push_back(nhwc);
    Graph graph = taking({1, 1, 3, 2}).weight("w", weight).constant("size", tuple({1, 1, 6, 1}));
    graph.constant("first", integer(0)).op("y", op, inputs, settings);
    if (op == "BatchNorm") graph.op("z", "TupleGetItem", {"y", "first"});
    return result(file(graph), {x});
  };
  const std::string pair = floats({2}, {1, 4});
  CHECK(apply("Conv2D", floats({1, 1, 2, 2}, {1, 10, 100, 1000}), {"x", "w"},
              {{"stride", tuple({1, 1, 1, 2})}, {"pad_mode", text("same")}}) == Numbers{4321, 65});
  CHECK(apply("Conv2DTranspose", floats({2, 1, 2, 1}, {1, 10, 100, 1000}), {"x", "w", "size"},
              {{"stride", tuple({1, 1, 2, 1})}}) == Numbers{201, 2010, 403, 4030, 605, 6050});
  CHECK(apply("MaxPool", pair, {"x"}, {{"kernel_size", tuple({1, 1, 1, 2})}}) == Numbers{3, 4, 5, 6});
  CHECK(apply("BiasAdd", pair, {"x", "w"}, {}) == Numbers{2, 6, 4, 8, 6, 10});
  CHECK(apply("BatchNorm", pair, {"x", "w", "w", "w", "w"}, {{"epsilon", real(0)}}) == Numbers{1, 0, 3, 4, 5, 8});
}

TEST_CASE("MindIR: a size on which the padding rests cannot be changed", "[mindir]") {
  const auto widened = [](int64_t stride) {
    const Settings same{{"kernel_size", integer(2)}, {"strides", integer(stride)}, {"pad_mode", text("SAME")}};
    Model model = read(file(taking({1, 1, 6, 6}).op("y", "MaxPool", {"x"}, same)));
    return error_of([&] { optimize(model, {.interface = {{{"x", "1,1,6,7"}}}}); });
  };
  CHECK(widened(2) == "no error");
  CHECK_THAT(widened(3), ContainsSubstring("the 7 in the shape you gave"));
}

TEST_CASE("MindIR: an LSTM has one bias, or two from a GPU", "[mindir]") {
  const auto cell_state = [](const std::vector<float>& weights) {
    Graph graph = taking({1, 1, 1}).weight("w", floats({std::ssize(weights), 1, 1}, weights));
    graph.op("all", "LSTM", {"x", "x", "x", "w"}, {{"input_size", integer(1)}, {"hidden_size", integer(1)}});
    return result(file(graph.constant("2", integer(2)).op("c", "TupleGetItem", {"all", "2"})), {data({1, 1, 1}, {1})});
  };
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  const Numbers wanted{sigmoid(-1) + sigmoid(2) * std::tanh(0.5)};
  CHECK_THAT(cell_state({1, -2, 0.25, 9, 0.5, 0, 0, 0, 0.5, 1, 0.25, 0}), Approx(wanted));
  CHECK_THAT(cell_state({1, -2, 0.25, 9, 0.5, 0, 0, 0, 1, 0, 0, 0, -0.5, 1, 0.25, 0}), Approx(wanted));
}

TEST_CASE("MindIR: Dropout drops, since only a training graph has it", "[mindir]") {
  const auto dropped = [](float keep) {
    Graph graph = taking({64}).op("both", "Dropout", {"x"}, {{"keep_prob", real(keep)}}).constant("0", integer(0));
    return result(file(graph.op("y", "TupleGetItem", {"both", "0"})), {data({64}, std::vector<float>(64, 1))});
  };
  CHECK(dropped(1) == Numbers(64, 1));
  const Numbers some = dropped(0.25);
  CHECK(std::ranges::count(some, 0) > 32);
  CHECK(std::ranges::count(some, 0) + std::ranges::count(some, 4) == 64);
}

TEST_CASE("MindIR: branches read their parent's values, and may pick a function", "[mindir]") {
  Graph main = taking({}).constant("zero", real(0)).op("c", "Greater", {"x", "zero"}).op("square", "Square", {"x"});
  Graph grow{"grow"}, negate{"negate"}, gives_grow{"gives_grow"}, gives_negate{"gives_negate"};
  grow.input("a").op("sum", "Add", {"a", "square"});
  negate.input("b").op("minus", "Neg", {"b"});
  gives_grow.op("f", "Partial", {"grow"});
  gives_negate.op("g", "Partial", {"negate"});
  const std::vector functions{grow, negate, gives_grow, gives_negate};
  const std::string direct =
      file(Graph(main).op("s", "Switch", {"c", "grow", "negate"}).op("y", "REF::s", {"x"}), functions);
  main.op("s", "Switch", {"c", "gives_grow", "gives_negate"}).op("picked", "REF::s", {}).op("y", "REF::picked", {"x"});
  for (const std::string& bytes : {direct, file(main, functions)}) {
    CHECK(result(bytes, {data({}, {3})}) == Numbers{12});
    CHECK(result(bytes, {data({}, {-3})}) == Numbers{3});
  }
}

TEST_CASE("MindIR: a function that calls itself is a Loop, on either side of its test", "[mindir]") {
  for (const std::string& bytes : {doubling_loop("Less", true), doubling_loop("GreaterEqual", false)}) {
    CHECK(result(bytes, {data({}, {1})}) == Numbers{-16});
    CHECK(result(bytes, {data({}, {11})}) == Numbers{-11});
  }
}

TEST_CASE("MindIR: other recursion is refused", "[mindir]") {
  const Graph main = taking({}).op("y", "REF::f", {"x"});
  CHECK_THAT(refusal(file(main, {Graph{"f"}.input("a").op("b", "REF::f", {"a"})})), ContainsSubstring("recursive"));
  Graph f{"f"}, deeper{"deeper"}, done{"done"};
  f.input("a").op("c", "Less", {"a", "a"}).op("s", "Switch", {"c", "deeper", "done"}).op("r", "REF::s", {});
  deeper.op("inner", "REF::f", {"a"}).op("product", "Mul", {"inner", "a"});
  done.op("same", "Identity", {"a"});
  CHECK_THAT(refusal(file(main, {f, deeper, done})), ContainsSubstring("calls itself"));
}

TEST_CASE("MindIR: inlining and nesting are limited", "[mindir]") {
  const auto chain = [](int length, int calls) {
    std::vector<Graph> functions;
    for (int i = 0; i < length; ++i) {
      Graph& function = functions.emplace_back(Graph{std::to_string(i)}.input("a").op("b", "Identity", {"a"}));
      for (int k = 0; k < calls && i + 1 < length; ++k) function.op("c", "REF::" + std::to_string(i + 1), {"a"});
    }
    return file(taking({}).op("y", "REF::0", {"x"}), functions);
  };
  CHECK(result(chain(200, 1), {data({}, {5})}) == Numbers{5});
  CHECK_THAT(refusal(chain(300, 1)), ContainsSubstring("nested more than 256 deep"));
  CHECK_THAT(refusal(chain(40, 2)), ContainsSubstring("grows by more than 200000 nodes"));

  Graph deep = taking({}), wide = taking({});
  std::string attribute = tuple({});
  for (int i = 0; i < 70; ++i) {
    deep.op("x", "MakeTuple", {"x"});
    wide.op("x", "MakeTuple", {"x", "x"});
    attribute = number(16, 20) + field(17, attribute);
  }
  CHECK_THAT(refusal(file(deep)), ContainsSubstring("nested more than 64 deep"));
  CHECK_THAT(refusal(file(Graph().constant("y", attribute))), ContainsSubstring("nested more than 64 deep"));
  CHECK_THAT(refusal(file(wide)), ContainsSubstring("more than 65536 elements"));
}

TEST_CASE("MindIR: a Transpose that repeats an axis is not taken for the identity", "[mindir]") {
  const auto with = [](const Ints& perm) {
    return file(taking({2, 2}).constant("perm", tuple(perm)).op("y", "Transpose", {"x", "perm"}));
  };
  CHECK(result(with({0, 1}), {data({2, 2}, {1, 2, 3, 4})}) == Numbers{1, 2, 3, 4});
  CHECK_THAT(refusal(with({1, 1})), ContainsSubstring("Transpose"));
}

TEST_CASE("MindIR: weights stay in the file, or in its side files", "[mindir]") {
  const std::vector<float> ones(1000, 1);
  const Model model = read(file(taking({1000}).weight("net:w", floats({1000}, ones)).op("y", "Add", {"x", "net:w"})));
  CHECK(names_of(model.graph->initializers()) == Names{"w"});
  CHECK(!model.graph->initializers()[0]->initializer.in_memory());
  CHECK(!model.had_external_data);

  const std::string place = field(12, field(1, "net_variables/data_0") + number(2, 4) + number(3, 8));
  const std::string bytes = file(taking({2}).weight("w", type({2}) + place).op("y", "Add", {"x", "w"}));
  const auto holding = [](const std::string& content) {
    return [content](const std::string& location) {
      CHECK(location == "net_variables/data_0");
      return memory_source(content);
    };
  };
  const std::string weights = raw(std::vector<float>{1, 2});
  CHECK(result(bytes, {data({2}, {10, 20})}, holding("\1\0\0\0"s + weights)) == Numbers{11, 22});
  CHECK(read(bytes, holding("\1\0\0\0"s + weights)).had_external_data);
  CHECK_THAT(refusal(bytes, holding("\0\0\0\0"s + weights)), ContainsSubstring("big-endian"));
  CHECK_THAT(refusal(bytes, holding("version https://git-lfs")), ContainsSubstring("git lfs pull"));
  CHECK_THAT(refusal(bytes, holding("\1\0\0\0\0"s)), ContainsSubstring("too short"));
  CHECK_THAT(refusal(bytes), ContainsSubstring("\"net_variables/data_0\", which was not given"));
}

TEST_CASE("MindIR: weights without raw data are read from the field of their type", "[mindir]") {
  const auto elements = [](const std::string& weight) {
    return result(file(Graph().weight("w", weight).op("y", "Identity", {"w"})), {});
  };
  CHECK(elements(type({2}) + field(3, raw(std::vector<float>{1, 2}))) == Numbers{1, 2});
  CHECK(elements(type({1}, DataType::Int32) + number(4, -3)) == Numbers{-3});
  CHECK(elements(type({1}, DataType::Int64) + number(6, 5)) == Numbers{5});
  CHECK(elements(type({1}, DataType::Double) + field(10, raw(std::vector<double>{7}))) == Numbers{7});
  CHECK(elements(type({0}, DataType::Int64) + field(9, "")).empty());
}

TEST_CASE("MindIR: unsupported ops are refused together, with their counts", "[mindir]") {
  Graph main =
      taking({}).op("a", "Assign", {"x", "x"}).op("b", "REF::p", {"a"}).op("c", "REF::MetaFuncGraph::add", {"b"});
  const Graph function = Graph{"f"}.op("d", "Assign", {}).op("e", "ReLU", {"d"});
  CHECK_THAT(refusal(file(main, {function}) + primitive("p", "PyExecute")),
             ContainsSubstring("unsupported ops: Assign (2), MetaFuncGraph::add (1), PyExecute (1)\n"));
}

TEST_CASE("MindIR: what cannot be converted exactly is refused by its cause", "[mindir]") {
  const auto weighted = [](const std::string& weight) {
    return file(taking({1}).weight("w", weight).op("y", "Add", {"x", "w"}));
  };
  const auto third_of = [](const std::string& op, const Names& inputs, const Settings& settings) {
    Graph graph = taking({1}).op("all", op, inputs, settings).constant("2", integer(2));
    return file(graph.op("y", "TupleGetItem", {"all", "2"}));
  };
  const std::string sound = weighted(floats({1}, {1}));
  Graph hashing = taking({1}).op("y", "ReLU", {"x"});
  hashing.fields += field(10, "");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\xD8\x5E\x3A\x7F" + sound, "encrypted\n  cause:  it was exported with a key, for AES-GCM"},
      {"\xD9\x5E\x3A\x7F" + sound, "AES-CBC"},
      {"\xDA\x5E\x3A\x7F"s, "SM4-CBC"},
      {sound + number(13, 4), "MindIR version 4"},
      {sound + number(10, 0), "big-endian"},
      {file(hashing), "hash table"},
      {weighted(floats({1}, {1}) + number(16, 3)), "weight \"w\": it is quantized or compressed"},
      {weighted(floats({1}, {1}) + field(17, "")), "quantized or compressed"},
      {weighted(number(1, 2) + number(2, 18) + field(9, "a")), "element type 18"},
      {third_of("BatchNorm", Names(5, "x"), {{"is_training", truth(true)}}), "set_train(False)"},
      {third_of("LayerNorm", Names(3, "x"), {{"begin_norm_axis", integer(0)}}), "result 2 of LayerNorm"},
      {third_of("LSTM", Names(4, "x"), {{"num_layers", integer(2)}}), "several layers"},
  };
  for (const auto& [bytes, cause] : cases) CHECK_THAT(refusal(bytes), ContainsSubstring(cause));
}

TEST_CASE("MindIR: a file that contradicts itself is refused", "[mindir]") {
  const std::string relu = file(taking({2}).op("y", "REF::ReLU:1", {"x"}, {{"shape", tensor(type({2}))}}));
  Graph slicing = taking({4, 4}).input("begin", type({1}, DataType::Int64));
  slicing.op("y", "StridedSlice", {"x", "begin"}, {{"end", tuple({4, 0})}, {"strides", tuple({1, -1})}});
  const std::vector<std::pair<std::string, std::string>> cases{
      {relu.substr(0, relu.size() - 3), "truncated"},
      {relu, "\"ReLU:1\" is used, but not defined"},
      {field(1, "0.1.1"), "it has no graph"},
      {relu + primitive("ReLU:1", "ReduceSum"), "gives its result as float[2], but its translation gives float[]"},
      {file(taking({}).op("a", "Neg", {"b"}).op("b", "Neg", {"a"})), "cycle"},
      {file(taking({}).op("y", "Add", {"x"})), "node \"y\" (Add): it needs a tensor or a number, but has nothing"},
      {file(taking({}).op("y", "REF::x", {})), "a tensor is called as if it were a function"},
      {file(taking({}).op("y", "REF::f", {}), {Graph{"f"}.input("a").op("b", "Neg", {"a"})}), "takes 1 arguments"},
      {file(Graph().constant("y", flat_tuple("Tuple[a,b,],", {1}))), "lacks elements"},
      {file(slicing), "fewer bounds than strides"},
      {file(Graph().weight("w", floats({1 << 30, 1 << 10}, {1})).op("y", "Neg", {"w"})), "does not fit its shape"},
  };
  for (const auto& [bytes, cause] : cases) CHECK_THAT(refusal(bytes), ContainsSubstring(cause));
}

TEST_CASE("MindIR: any change to a byte gives a model or an Error", "[mindir]") {
  const std::string sound = doubling_loop("Less", true);
  size_t refused = 0;
  for (size_t at = 0; at < sound.size(); ++at) {
    for (const int change : {1, 2, 8, 0x80}) {
      std::string bytes = sound;
      bytes[at] = static_cast<char>(bytes[at] ^ change);
      refused += error_of([&] { verify(read_mindir(memory_source(bytes), {})); }) == "no error" ? 0 : 1;
    }
  }
  CHECK(refused > sound.size());
}

}  // namespace
}  // namespace lathe::proto::mindir
