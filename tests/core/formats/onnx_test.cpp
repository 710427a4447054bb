#include "formats/onnx.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "error_of.h"
#include "formats/formats.h"
#include "formats/onnx_datum.h"
#include "formats/proto.h"
#include "ir/verify.h"
#include "seeds.h"
#include "support/system.h"
#include "tensor/convert.h"
#include "text/parser.h"
#include "text/printer.h"

namespace lathe {
namespace {

using namespace proto;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;

Model read(std::string bytes) {
  keep_as_seed("onnx", bytes);
  return read_model(memory_source(std::move(bytes)), [](const std::string&) { return memory_source("12345678"); });
}

std::string write(const Model& model) {
  StringSink sink;
  write_onnx(model, sink);
  return sink.take();
}

Model every_form() { return parse_model(read_all(*native_system()->open("tests/core/text/every_form.onnxtxt"))); }

// A source of zeros after its head, which counts the bytes that are read.
class CountingSource final : public Source {
 public:
  CountingSource(std::string head, uint64_t size) : head_(std::move(head)), size_(size) {}
  uint64_t size() const override { return size_; }
  void read(uint64_t offset, MutableBytes out) const override {
    for (std::byte& byte : out) byte = static_cast<std::byte>(offset < head_.size() ? head_[offset++] : 0);
    count += out.size();
  }

  mutable uint64_t count = 0;

 private:
  std::string head_;
  uint64_t size_;
};

TEST_CASE("every form of model survives binary ONNX", "[onnx]") {
  const Model original = every_form();
  const std::string bytes = write(original);
  const Model copy = read(bytes);
  CHECK(print_model(copy) == print_model(original));
  CHECK(write(copy) == bytes);
  CHECK(onnx_size(copy) == bytes.size());
}

TEST_CASE("elements are read from each field that can hold them", "[onnx]") {
  struct Case {
    DataType type;
    std::string data;
    std::vector<double> values;
  };
  const Case cases[] = {
      {DataType::Float, field(9, raw<float>({1, -2})), {1, -2}},
      {DataType::Float, field(4, raw<float>({1, -2})), {1, -2}},
      {DataType::Float, "\x25" + raw<float>({1}) + field(4, raw<float>({-2})), {1, -2}},
      {DataType::Double, "\x51" + raw<double>({0.1}), {0.1}},
      {DataType::Int64, field(7, varint(-1) + varint(300)) + number(7, 5), {-1, 300, 5}},
      {DataType::Uint32, field(11, varint(4000000000)), {4e9}},
      {DataType::Int8, number(5, -3), {-3}},
      {DataType::Int16, number(5, -3) + number(5, 1), {-3, 1}},
      {DataType::Int32, number(5, 7), {7}},
      {DataType::Float16, number(5, 0x3C00), {1}},
      {DataType::Bool, field(9, "\0\2"s), {0, 1}},
      {DataType::Int4, number(5, 0xF1) + number(5, 0x07), {1, -1, 7}},
      {DataType::Uint2, number(5, 0b11100100), {0, 1, 2, 3}},
      {DataType::Float6E2M3, number(5, 0x08) + number(5, 0x3E) + number(5, 0x10) + number(5, 0x01), {1, -7, 2, 0.125}},
      {DataType::Uint8, external("data", "6"), {'7', '8'}},
      {DataType::Float, "", {}},
  };
  for (const auto& [type, data, values] : cases) {
    CAPTURE(to_string(type), values);
    const Model first = read(model(weight("w", static_cast<int>(type), std::ssize(values), data)));
    CHECK(to_doubles(first.graph->initializers().at(0)->initializer) == values);
    CHECK(to_doubles(read(write(first)).graph->initializers().at(0)->initializer) == values);
  }
}

TEST_CASE("integers are written in the shorter form", "[onnx]") {
  for (const std::string& data : {field(7, std::string(500, '\1')), field(9, raw(Ints(500, -1)))}) {
    const std::string bytes = model(weight("w", 7, 500, data));
    CHECK(write(read(bytes)) == bytes);
  }
}

TEST_CASE("a weight of 5 GiB is measured without being read, and is too large for one file", "[onnx]") {
  constexpr int64_t kSize = int64_t{5} << 30;
  const auto open = [](int id, const std::string& head) {
    return varint(id << 3 | 2) + varint(std::ssize(head) + kSize) + head;
  };
  for (const int data_field : {4, 9}) {
    const std::string tensor = number(1, kSize / 4) + number(2, 1) + field(8, "w") + open(data_field, "");
    const std::string head = number(1, 10) + field(8, number(2, 18)) + open(7, open(5, tensor));
    const auto source = std::make_shared<CountingSource>(head, head.size() + kSize);
    const Model large = read_onnx(source, {});
    CHECK(onnx_size(large) == source->size());
    CHECK(encode_onnx(large, "data").data.size() == kSize);
    CHECK(source->count < 100000);
    CHECK_THAT(error_of([&] { write(large); }), ContainsSubstring("2 GiB"));
  }
}

TEST_CASE("fields that we do not model come back byte for byte", "[onnx]") {
  const std::string unknown = field(99, "?");
  const std::string dim = field(1, number(1, 2) + field(3, "DATA_BATCH"));
  const std::string tensor_type = field(1, number(1, 1) + field(2, dim)) + field(1, unknown) + field(6, "IMAGE");
  const std::string attributes = field(5, field(1, "a") + number(3, 0) + number(20, 2) + unknown) +
                                 field(5, field(1, "newer") + number(20, 77) + unknown);
  const std::string sparse = field(1, number(1, 1) + number(2, 2) + field(8, "s") + field(9, "v")) +
                             field(2, number(1, 1) + number(2, 7) + field(7, "\3")) + number(3, 9) + unknown;
  const std::string graph = field(1, field(1, "x") + field(2, "y") + field(4, "Odd") + attributes + unknown) +
                            weight("w", 2, 1, field(9, "w") + unknown) + field(15, sparse) +
                            field(11, field(1, "x") + field(2, tensor_type) + unknown) +
                            field(11, field(1, "opaque") + field(2, field(7, field(2, "blob")))) +
                            field(11, field(1, "newer") + field(2, field(1, number(1, 200)))) +
                            field(11, field(1, "s")) + field(12, field(1, "y") + unknown) + unknown;
  const std::string bytes = model(graph) + field(25, field(1, "f") + field(10, "local") + unknown) + unknown;
  CHECK(write(read(bytes)) == bytes);
}

TEST_CASE("values that unmodelled fields name are kept", "[onnx]") {
  std::string graph;
  for (const char* name : {"quantized", "scale", "sharded", "read", "trained", "free"}) graph += weight(name, 1, 0, "");
  graph += field(14, field(1, "quantized") + field(2, field(1, "SCALE_TENSOR") + field(2, "scale")));
  graph += field(1, field(4, "Odd") + field(10, field(2, field(1, "sharded"))));
  const Model marked =
      read(model(graph) + field(20, field(2, field(1, field(1, "read"))) + field(4, field(1, "trained"))));
  for (const Value* value : marked.graph->initializers()) CHECK(value->kept == (value->name != "free"));
}

TEST_CASE("IR 3 lists constants as inputs, unless a subgraph has some", "[onnx]") {
  Model old = parse_model(R"(<ir_version: 3, opset_import: ["" : 8]> g (bool c) => (float y) <float w = {1}> {
    y = If(c) <then_branch = t () => (r) { r = Neg(w) }, else_branch = e () => (r) { r = Abs(w) }> })");
  const std::string listed = field(11, field(1, "w") + field(2, field(1, number(1, 1) + field(2, ""))));
  CHECK(write(old).find(listed) != std::string::npos);
  CHECK(read(write(old)).ir_version == 3);
  (*old.graph->begin()).subgraphs()[0]->add_initializer("k", Tensor::scalar(1.0F));
  CHECK(write(old).find(listed) == std::string::npos);
  CHECK(read(write(old)).ir_version == 4);
}

TEST_CASE("initializers of a function become Constant nodes", "[onnx]") {
  const Model source = parse_model(R"(<ir_version: 10, opset_import: ["" : 18, "l" : 1]> g (x) => (y) { y = l.f(x) }
    <domain: "l", opset_import: ["" : 18]> f (a) => (b) { b = Add(a, a) })");
  Graph& body = *source.functions[0]->body;
  (*body.begin()).set_input(1, &body.add_initializer("k", Tensor::scalar(2.0F)));
  const Model copy = read(write(source));
  CHECK(copy.functions[0]->body->outputs()[0]->producer()->input(1)->produced_by("Constant"));
  CHECK(write(copy) == write(source));
}

TEST_CASE("each unsound file is refused by its cause", "[onnx]") {
  std::string deep_graph;
  std::string deep_type;
  std::string many_dims;
  for (int i = 0; i < 100; ++i) {
    deep_graph = field(1, field(5, field(6, deep_graph)));
    deep_type = field(4, field(1, deep_type));
    many_dims += number(1, 1);
  }
  const std::string sound = model(weight("bias", 1, 2, field(9, "12345678")));
  const std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "LFS"},
      {"\n<!DOCTYPE html><html>", "web page"},
      {"PK\3\4", "zip"},
      {"\x89PNG\r\n\x1a\n", "a PNG image"},
      {"\xff\xd8\xff\xe0\0\x10JFIF"s, "a JPEG image"},
      {"RIFF\x24\1\0\0WEBPVP8 "s, "a WebP image"},
      {"RIFF\x24\1\0\0WAVEfmt "s, "a WAV audio file"},
      {"\0\0\0\x1c"s + "ftypavif", "an AVIF image"},
      {"%PDF-1.7\n", "a PDF document"},
      {"\x93NUMPY\1\0"s, "a NumPy array"},
      {"model.onnx" + std::string(247, '\0') + "ustar  ", "a tar archive"},
      {"\x10\0\0\0\0\0\0\0{\"w\""s, "safetensors"},
      {sound.substr(0, 12), "truncated"},
      {sound.substr(0, sound.size() - 4), "no opset"},
      {number(1, 10), "no graph"},
      {model("", 2), "IR version 2"},
      {model("\x0a\x7f"), "past the end of its message"},
      {model(number(1, 1)), "wrong encoding"},
      {"\x08" + std::string(11, '\xff'), "too long"},
      {model(weight("bias", 1, int64_t{1} << 40, field(9, "1234"))), "tensor \"bias\": its data does not fit"},
      {model(weight("bias", 7, int64_t{1} << 40, number(7, 1))), "its data does not fit"},
      {model(weight("bias", 8, 2, field(6, "one"))), "1 strings"},
      {model(weight("bias", 1, -1, "")), "no tensor can have the shape"},
      {model(weight("bias", 1, 1, many_dims)), "more than 64 axes"},
      {model(weight("bias", 99, 1, "")), "element type 99"},
      {model(weight("bias", 1, 1, external("side.bin", "5"))), "\"side.bin\" is too short"},
      {model(weight("bias", 1, 1, external("side.bin", "18446744073709551615"))), "too short"},
      {model(weight("bias", 1, 1, external("side.bin", "-1"))), "no number of bytes"},
      {model(field(15, number(3, 4))), "no values"},
      {model(field(1, field(5, field(1, "body") + number(20, 5)))), "\"body\" has no value"},
      {model(field(11, "")), "an input has no name"},
      {model(deep_graph), "subgraphs are nested"},
      {model(field(11, field(2, deep_type))), "types are nested"},
  };
  for (const auto& [bytes, cause] : cases) CHECK_THAT(error_of([&] { read(bytes); }), ContainsSubstring(cause));
}

TEST_CASE("a changed byte gives an error or a model that is stable when written", "[onnx]") {
  const std::string original = write(every_form());
  for (size_t i = 1; i < original.size(); ++i) {
    std::string bytes = original;
    bytes[i] = static_cast<char>(i * 37 + 11);
    std::string written;
    const std::string error = error_of([&] {
      const Model changed = read(bytes);
      verify(changed);
      written = write(changed);
    });
    CAPTURE(i);
    if (error == "no error") CHECK(write(read(written)) == written);
  }
}

TEST_CASE("the values of a run are written as ONNX's test data", "[onnx]") {
  const Tensor one = Tensor::list({1});
  const std::string tensor = number(1, 1) + number(2, 7) + field(9, raw<int64_t>({1}));
  const std::string sequence = number(2, 1) + field(3, tensor);
  const std::string scalars = number(2, 1) + field(3, number(2, 7) + field(9, raw<int64_t>({1})));
  const Type sequence_type{.kind = ValueKind::Sequence, .inner = {{.kind = ValueKind::Tensor}}};
  const Type optional_type{.kind = ValueKind::Optional, .inner = {sequence_type}};
  struct Case {
    Datum datum;
    Type type;
    std::string bytes;
  };
  const Case cases[] = {
      {one, {}, tensor},
      {Datum::sequence({one}), sequence_type, sequence},
      {Datum::sequence({}), sequence_type, number(2, 1)},
      {Datum::sequence({one}), optional_type, number(2, 3) + field(5, sequence)},
      {Datum(), optional_type, ""},
      {Datum::map(Tensor::from_strings({1}, {"k"}), one),
       {.kind = ValueKind::Map},
       number(2, 8) + field(4, "k") + field(5, scalars)},
      {Datum::map(one, one), {.kind = ValueKind::Map}, number(2, 7) + number(3, 1) + field(5, scalars)},
  };
  for (const auto& [datum, type, bytes] : cases) {
    for (const Datum& same : {datum, read_datum(memory_source(bytes), type)}) {
      StringSink sink;
      write_datum(same, type, "", sink);
      CHECK(sink.take() == bytes);
    }
  }
  const Datum bare = read_datum(memory_source(tensor), optional_type);
  CHECK((bare.tensor && same_bits(bare.tensor, one)));
}

}  // namespace
}  // namespace lathe
