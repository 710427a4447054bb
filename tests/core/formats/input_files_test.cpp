#include "formats/input_files.h"

#include <catch2/catch_test_macros.hpp>

#include "error_of.h"
#include "formats/npy.h"
#include "formats/onnx_datum.h"
#include "scratch_folder.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe {
namespace {

std::string npy(std::string_view type, std::string_view order, std::string_view shape, const std::string& data) {
  const std::string header =
      lathe::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, order, shape);
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string show(const std::string& file) {
  const Tensor tensor = read_npy(memory_source(file));
  return lathe::format("{} {}", tensor, to_integers(tensor));
}

}  // namespace

TEST_CASE("a .npy file is read in either order", "[formats][npy]") {
  CHECK(show(npy("|u1", "False", "(2, 3)", "\1\2\3\4\5\6")) == "uint8[2,3] [1,2,3,4,5,6]");
  CHECK(show(npy("|u1", "True", "(2, 3)", "\1\2\3\4\5\6")) == "uint8[2,3] [1,3,5,2,4,6]");
  CHECK(to_integers(read_npy(memory_source(npy("<i2", "False", "()", "\1\2")))) == Ints{513});
  CHECK(show(npy("<f4", "False", "(0,)", "")) == "float[0] []");
}

TEST_CASE("a damaged .npy file is refused", "[formats][npy]") {
  const std::string whole = npy("<i2", "False", "(1,)", "\1\2");
  std::vector<std::string> files{npy(">i2", "False", "(1,)", "\1\2"),
                                 npy("|O", "False", "(1,)", "\1"),
                                 npy("|u1", "False", "(-1,)", "\1"),
                                 npy("|u1", "False", "(a,)", "\1"),
                                 npy("<f8", "False", "(4294967296, 4294967296)", ""),
                                 whole + "\3"};
  for (size_t size = 0; size < whole.size(); ++size) files.push_back(whole.substr(0, size));
  for (const std::string& file : files) CHECK(error_of([&] { show(file); }).starts_with("cannot read this .npy file"));
}

TEST_CASE("inputs are found by position or by name", "[formats][npy]") {
  const Model model = parse_model(R"(<ir_version: 9, opset_import: ["" : 18]>
    g (int64[N] a, uint8[N] mask) => (int64[N] y) { y = Neg (a) })");
  const ScratchFolder folder;
  const auto read = [&] { return read_inputs(*native_system(), folder / ".", *model.graph); };
  StringSink first;
  write_datum(Tensor::list({7, 8}), Type(), "a", first);
  folder.write("input_0.pb", first.take());
  CHECK(error_of(read).find(R"(has no file for input "mask")") != std::string::npos);
  folder.write("mask.npy", npy("|u1", "False", "(2,)", "\1\2"));
  CHECK(to_integers(read()[0].tensor) == Ints{7, 8});
  CHECK(to_integers(read()[1].tensor) == Ints{1, 2});
  folder.write("input_1.npy", npy("|i1", "False", "(2,)", "\1\2"));
  CHECK(error_of(read).starts_with(R"(the data for input "mask" is int8[2])"));
}

}  // namespace lathe
