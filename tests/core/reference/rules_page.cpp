#include <filesystem>
#include <sstream>

#include "golden.h"
#include "passes/golden_options.h"
#include "reference/pages.h"
#include "text/parser.h"

namespace lathe {
namespace {

constexpr std::string_view kIntroduction = R"(# Passes and rules

The passes in the order in which they run, each with its rules. `--passes` and `--skip` take any name on this page. Each
example is the rule's own test, so most hold a near miss, which the rule must leave alone, beside the match.

This page is [generated](../writing-docs.md#the-references) from the pipeline and from `tests/passes`.
)";

// It acts only on ops that a program implements, which a model's text cannot hold.
constexpr std::string_view kNeedsHostOps = "cast-host-result";

// It writes down what is known, which is no rewrite.
constexpr std::string_view kOnlyAnnotates = "infer-shapes";

bool applies(const std::string& rule, const std::string& input) {
  Model model = parse_model(input);
  const Options options = golden_options(input);
  if (rule == kOnlyAnnotates) return options.rewrite.only.contains(rule);
  return optimize(model, options).rewrites_by_rule.contains(rule);
}

// The test's own comment becomes the caption, and what only its runner reads is left out.
std::string live_block(const std::string& input, std::string_view marks) {
  std::string caption;
  std::string code;
  std::istringstream lines(input);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# tolerance: ") || line.starts_with("# unchecked: ")) continue;
    const bool is_comment = line.starts_with("# ") && !line.starts_with("# run: ") && !line.starts_with("# options: ");
    if (is_comment) {
      caption += line.substr(2) + "\n";
    } else {
      code += line + "\n";
    }
  }
  return lathe::format("{}\n```onnxtxt {}\n{}```\n", caption.empty() ? "" : "\n" + caption, marks, code);
}

// The first case in which the rule applies, in the file of its name or else in that of its pass.
std::string example(const std::string& rule, const Pass& pass) {
  if (rule == kNeedsHostOps) return "\nIt needs a [host op](../host-ops.md#the-cast-after-a-host-op) to act on.\n";
  for (const std::string& name : {rule, pass.name}) {
    const std::string path = "tests/passes/" + name + ".onnxtxt";
    if (!std::filesystem::exists(path)) continue;
    for (const std::string& input : golden_inputs(path)) {
      if (applies(rule, input)) return live_block(input, rule == kOnlyAnnotates ? "live unchanged" : "live");
    }
  }
  fail("tests/passes/{}.onnxtxt needs a case in which that rule applies", rule);
}

std::string section(const Pass& pass) {
  std::string text = lathe::format("\n## {}\n\n{}.\n", pass.name, pass.summary);
  if (pass.rules.empty()) text += example(pass.name, pass);
  for (const Rule& rule : pass.rules) {
    text += lathe::format("\n### {}\n\n{}.\n", rule.name, rule.summary);
    text += example(rule.name, pass);
  }
  return text;
}

}  // namespace

std::string rules_page() {
  std::string text(kIntroduction);
  for (const PassGroup& group : default_pipeline({})) {
    for (const Pass& pass : group.passes()) text += section(pass);
  }
  return text;
}

}  // namespace lathe
