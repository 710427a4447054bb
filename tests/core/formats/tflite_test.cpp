// Replays the cases that tests/tflite/check.py recorded with TensorFlow's interpreter.
#include "formats/tflite.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "error_of.h"
#include "formats/documented_ops.h"
#include "formats/formats.h"
#include "formats/npy.h"
#include "formats/onnx.h"
#include "formats/tflite/model_file.h"
#include "ir/verify.h"
#include "passes/optimize.h"
#include "runtime/executor.h"
#include "seeds.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Case {
  std::string name;
  nlohmann::json expected;
  std::string file;
  std::vector<Tensor> arrays;  // For each run, the inputs and then the outputs.
};

std::string next_part(std::istream& in) {
  uint32_t size = 0;
  in.read(reinterpret_cast<char*>(&size), sizeof(size));
  std::string part(size, '\0');
  in.read(part.data(), size);
  return part;
}

const std::vector<Case>& recorded() {
  static const std::vector<Case> cases = [] {
    std::vector<Case> all;
    std::ifstream in("tests/tflite/recorded.bin", std::ios::binary);
    while (in.peek() != EOF) {
      Case& one = all.emplace_back();
      one.expected = nlohmann::json::parse(next_part(in));
      one.name = one.expected["name"];
      one.file = next_part(in);
      for (int i = 0; i < one.expected["arrays"]; ++i) one.arrays.push_back(read_npy(memory_source(next_part(in))));
    }
    return all;
  }();
  REQUIRE_FALSE(cases.empty());
  return cases;
}

const Case& recorded(std::string_view name) {
  const auto found = std::ranges::find(recorded(), name, &Case::name);
  REQUIRE(found != recorded().end());
  return *found;
}

Model read(const std::string& file) { return read_model(memory_source(file), {}); }

Model converted(const std::string& file, const Options& options = {}) {
  Model model = read(file);
  optimize(model, options, default_pipeline(options));
  return model;
}

Options at_opset(uint64_t opset) {
  Options options;
  options.opset = opset;
  return options;
}

std::string written(const Model& model) {
  StringSink sink;
  write_onnx(model, sink);
  return sink.take();
}

int count_of(const Model& model, std::string_view op_type) {
  int count = 0;
  for_each_node(*model.graph, [&](const Node& node) { count += node.op_type == op_type ? 1 : 0; });
  return count;
}

void check_close(const Case& one, const Tensor& want, const Tensor& got) {
  REQUIRE(to_string(got) == to_string(want));
  const std::vector<double> wanted = to_doubles(want), found = to_doubles(got);
  double largest = 0;
  for (const double value : wanted) largest = std::max(largest, std::abs(value));
  const double allowed =
      is_float(want.dtype()) ? largest * one.expected["tolerance"].get<double>() : one.expected["levels"].get<double>();
  const auto is_close = [&](double a, double b) { return std::abs(a - b) <= allowed; };
  CAPTURE(wanted, found);
  CHECK(std::ranges::equal(wanted, found, is_close));
}

void check_results(const Case& one, const Model& model) {
  Executor executor(model);
  for (auto array = one.arrays.begin(); array != one.arrays.end();) {
    const std::vector<Datum> inputs(array, array + std::ssize(model.graph->inputs()));
    array += std::ssize(inputs);
    for (const Datum& output : executor.run(inputs)) check_close(one, *array++, output.tensor);
  }
}

// Zeros after the given bytes, up to any size. Counts what is read.
class LongSource final : public Source {
 public:
  LongSource(std::string start, uint64_t size) : start_(std::move(start)), size_(size) {}

  uint64_t size() const override { return size_; }
  void read(uint64_t offset, MutableBytes out) const override {
    bytes_read += out.size();
    std::ranges::fill(out, std::byte{0});
    if (offset < start_.size()) start_.copy(reinterpret_cast<char*>(out.data()), out.size(), offset);
  }

  mutable uint64_t bytes_read = 0;

 private:
  std::string start_;
  uint64_t size_;
};

template <class T>
void replace_number(std::string& file, T from, T to) {
  const auto text = [](const T& number) { return std::string(reinterpret_cast<const char*>(&number), sizeof(T)); };
  for (size_t at = file.find(text(from)); at != std::string::npos; at = file.find(text(from), at + sizeof(T))) {
    file.replace(at, sizeof(T), text(to));
  }
}

TEST_CASE("TFLite models compute what TensorFlow's interpreter did", "[tflite]") {
  for (const Case& one : recorded()) {
    INFO(one.name);
    keep_as_seed("tflite", one.file);
    if (const std::string refusal = one.expected["refused"]; !refusal.empty()) {
      CHECK_THAT(error_of([&] { read(one.file); }), ContainsSubstring(refusal));
      continue;
    }
    const Model imported = read(one.file);
    verify(imported);
    check_results(one, imported);
    const Model optimized = read(written(converted(one.file)));
    check_results(one, optimized);
    if (const auto& most = one.expected["transposes"]; !most.is_null()) {
      CHECK(count_of(optimized, "Transpose") <= most.get<int>());
    }
  }
}

TEST_CASE("each supported TFLite op is documented and has a recorded case", "[tflite]") {
  std::set<std::string> tested;
  for (const Case& one : recorded()) {
    if (one.arrays.empty()) continue;
    tflite::ModelFile file(memory_source(one.file));
    for (const auto& op : file.subgraph(0).operators) tested.insert(op.name);
  }
  // It runs only in the subgraph that CALL_ONCE names.
  tested.insert("ASSIGN_VARIABLE");
  for (const OpGroup& group : tflite_ops()) {
    for (const std::string_view name : group.names) {
      INFO(name);
      CHECK(tested.contains(std::string(name)));
    }
  }
  check_documented_ops("docs/tflite.md", tflite_ops());
}

TEST_CASE("a TFLite model keeps its interface", "[tflite]") {
  const auto described = [](const Value& value, const Annotation& annotation) {
    return lathe::format("{} {}", value.name, believe(*annotation.type, "n"));
  };
  const Model dynamic = converted(recorded("converted classifier (-1, -6, 8, 3) float").file);
  const Value& input = *dynamic.graph->inputs()[0];
  CHECK(described(input, input.annotation) == "x float[n[0],n[1],8,3]");
  CHECK(dynamic.graph->outputs()[0]->name == "Identity");
  CHECK(dynamic.graph->outputs()[0]->abstract.dim(0) == input.abstract.dim(0));

  const Model quantized = converted(recorded("quantized curves i1").file);
  CHECK(described(*quantized.graph->outputs()[0], quantized.graph->output_annotations[0]) == "t1 int8[3,4]");
  CHECK(quantized.metadata[1] == std::pair<std::string, std::string>("scale:t0", "0.02"));
  CHECK(quantized.metadata[2] == std::pair<std::string, std::string>("zero_point:t0", "-8"));
}

TEST_CASE("narrow TFLite weights stay narrow", "[tflite]") {
  for (const auto& [kind, type] :
       {std::pair{"float16", DataType::Float16}, {"dynamic", DataType::Int8}, {"int8", DataType::Int8}}) {
    const Model model = converted(recorded(lathe::format("converted flattening (1, 6, 6, 3) {}", kind)).file);
    const auto count = [](const Value* value) { return value->initializer.count(); };
    CHECK(std::ranges::max(model.graph->initializers(), {}, count)->dtype() == type);
  }
}

TEST_CASE("TFLite weights stay in the file", "[tflite]") {
  constexpr int32_t kCount = 2'000'000'000;
  std::string file = recorded("weights past the flatbuffer").file.substr(0, 512);
  replace_number<int32_t>(file, 300, kCount);
  replace_number<uint64_t>(file, 300 * sizeof(float), kCount * sizeof(float));
  const auto source = std::make_shared<LongSource>(file, file.size() + kCount * sizeof(float));
  const Model model = read_model(source, {});
  CHECK(model.graph->initializers()[0]->initializer.count() == kCount);
  CHECK(source->bytes_read < 10'000);
  CHECK_THAT(error_of([&] { read(file); }), ContainsSubstring("truncated"));
}

TEST_CASE("a converted model takes other input shapes, or refuses them", "[tflite]") {
  const auto with_shape = [](std::string_view name, const std::string& shape) {
    Options options;
    options.interface.input_shapes = {{"t0", shape}};
    return converted(recorded(name).file, options);
  };
  const Model model = with_shape("conv (3, 3) (2, 1) (2, 1) same 6", "1,7,5,2");
  const Tensor image = Tensor::zeros(DataType::Float, {1, 7, 5, 2});
  CHECK(Executor(model).run({image})[0].tensor.dims() == Ints{1, 4, 5, 3});
  const Model batched = with_shape("resize centers (2, 3) (4, 9)", "2,2,3,1");
  CHECK(batched.graph->outputs()[0]->abstract.static_shape() == Ints{2, 4, 9, 1});
  CHECK_THAT(error_of([&] { with_shape("resize centers (3, 4) (7, 5)", "1,6,4,1"); }),
             ContainsSubstring("shape you gave"));
}

TEST_CASE("a converted model is written at any opset from 13", "[tflite]") {
  for (const char* name : {"converted classifier (-1, -6, 8, 3) int8", "converted encoder (-1, -3) float",
                           "lstm norm peephole False", "detection regular", "while"}) {
    for (const int opset : {13, 16, 17, 18, 23}) {
      INFO(name << " at opset " << opset);
      const Model model = read(written(converted(recorded(name).file, at_opset(opset))));
      CHECK(find_opset(model.opsets, "") == opset);
      check_results(recorded(name), model);
    }
  }
  CHECK(find_opset(converted(recorded("while").file).opsets, "") == 17);
  CHECK_THAT(error_of([] { converted(recorded("while").file, at_opset(12)); }), ContainsSubstring("opset 13 or later"));
  CHECK_THAT(error_of([] { converted(recorded("scatters").file, at_opset(15)); }),
             ContainsSubstring("ScatterND") && ContainsSubstring("cannot be written at opset 15"));
  CHECK_THAT(error_of([] { converted(recorded("spectrum [1, 8]").file, at_opset(16)); }), ContainsSubstring("DFT"));
}

TEST_CASE("damaged TFLite files are refused with the cause", "[tflite]") {
  const std::string& sound = recorded("weights past the flatbuffer").file;
  const auto refusal = [](const std::string& file) { return error_of([&] { read(file); }); };
  CHECK_THAT(refusal(sound.substr(0, 8)), ContainsSubstring("damaged") && ContainsSubstring("truncated"));
  CHECK_THAT(refusal(std::string(4, '\0') + sound.substr(4)), ContainsSubstring("leads nowhere"));
  std::string file = sound;
  replace_number<int32_t>(file, 300, 301);
  CHECK_THAT(refusal(file), ContainsSubstring(R"(the tensor "t1" has the shape [301], but 1200 bytes of data)"));
}

// Anything but an `Error` fails the test.
TEST_CASE("TFLite files with changed bytes are converted or refused", "[tflite]") {
  constexpr int kMutants = 8;
  std::mt19937 random(1);
  int refused = 0;
  for (const Case& one : recorded()) {
    for (int i = 0; i < kMutants && !one.arrays.empty(); ++i) {
      std::string file = one.file;
      for (int change = 0; change <= i % 2; ++change) {
        const size_t at = random() % file.size();
        file[at] = static_cast<char>(i < kMutants / 2 ? random() : random() % 8);
      }
      INFO(one.name << ", mutant " << i);
      try {
        converted(file);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 0);
}

}  // namespace
}  // namespace lathe
