// Runs tests/ops, whose README describes the format.
#include <catch2/catch_test_macros.hpp>
#include <cctype>
#include <map>

#include "analysis/infer.h"
#include "golden.h"
#include "runtime/executor.h"
#include "text/parser.h"
#include "text/print_literal.h"

namespace lathe {
namespace {

std::string describe(const Abstract& value) {
  std::string text = to_string(value);
  if (value.constant) text += " " + print_elements(value.constant);
  if (value.symbolic) text += " {" + join(*value.symbolic, ", ") + "}";
  if (value.kind == ValueKind::Sequence || value.kind == ValueKind::Optional)
    text += lathe::format(" of {}", value.length);
  if (!value.items) return text;
  for (const Abstract& item : *value.items) text += "\n#   " + describe(item);
  return text;
}

// Opaque symbols become ?1, ?2 and so on, in order of appearance.
std::string renumber_symbols(const std::string& text) {
  std::map<std::string, size_t> numbers;
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    result += text[i];
    if (text[i] != '?' || std::isdigit(text[i + 1]) == 0) continue;
    const size_t end = text.find_first_not_of("0123456789", i + 1);
    result += std::to_string(numbers.try_emplace(text.substr(i, end - i), numbers.size() + 1).first->second);
    i = end - 1;
  }
  return result;
}

std::string outcome(const std::string& input) {
  Model model = parse_model(input);
  std::string text;
  try {
    infer_shapes(model);
    const Values& outputs = model.graph->outputs();
    const std::vector<Datum> results =
        required_inputs(*model.graph).empty() ? Executor(model).run({}) : std::vector<Datum>();
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Abstract& inferred = outputs[i]->abstract;
      const Abstract found = results.empty() ? inferred : Abstract::of(results[i]);
      if (found.is_tensor() && inferred.static_shape()) CHECK(inferred.static_shape() == found.static_shape());
      text += lathe::format("# {}: {}\n", outputs[i]->name, describe(found));
    }
  } catch (const Error& error) {
    text =
        lathe::format("# error: {}: {}{}\n", error.node, error.message, error.cause.empty() ? "" : "; " + error.cause);
  }
  return renumber_symbols(text);
}

}  // namespace

TEST_CASE("ops infer and compute what their text tests expect", "[ops][golden]") {
  check_goldens("tests/ops", outcome);
}

}  // namespace lathe
