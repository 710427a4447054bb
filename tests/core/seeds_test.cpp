// Turns the models of the text tests, and some random graphs, into seeds for the fuzz targets. Runs only when named.
#include "seeds.h"

#include <catch2/catch_test_macros.hpp>

#include "formats/onnx.h"
#include "fuzz/draft.h"
#include "support/error.h"
#include "text/parser.h"

namespace lathe {
namespace {

// Whether the text is a model. Some tests are about text that is none.
bool keep_both_forms(const std::string& text) {
  keep_as_seed("text", text);
  try {
    StringSink binary;
    write_onnx(parse_model(text), binary);
    keep_as_seed("onnx", binary.take());
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The input of each case in a file of goldens, without comments.
std::vector<std::string> inputs_in(const std::filesystem::path& path) {
  std::vector<std::string> inputs(1);
  bool is_expected = false;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line == "# ---") inputs.emplace_back();
    is_expected = line == "# expected:" || (is_expected && line != "# ---");
    if (!is_expected && !line.starts_with('#')) inputs.back() += line + "\n";
  }
  return inputs;
}

}  // namespace

TEST_CASE("the text tests give seeds", "[.seeds]") {
  int models = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests")) {
    if (entry.path().extension() != ".onnxtxt") continue;
    for (const std::string& input : inputs_in(entry.path())) models += keep_both_forms(input) ? 1 : 0;
  }
  CHECK(models > 500);
  for (uint64_t seed = 0; seed < 50; ++seed) CHECK(keep_both_forms(fuzz::generate(seed)));
}

}  // namespace lathe
