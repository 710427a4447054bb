#include <algorithm>

#include "cli/command.h"
#include "reference/pages.h"
#include "support/format.h"

namespace lathe {
namespace {

using Kind = OptionSpec::Kind;

constexpr std::string_view kIntroduction = R"(# Options

Every option of the optimizer and every argument of the commands. [The command line](../command-line.md) shows them in
use.

This page is [generated](../writing-docs.md#the-references) from the tables that parse them.

## Options of the optimizer

The flag is for `graphlathe IN OUT`. The key is for an option file, for [JavaScript](../javascript.md) and for a
[live graph](../live-graphs.md).

| Flag | Key | Value | Meaning |
| --- | --- | --- | --- |
)";

std::string_view json_type(Kind kind) {
  switch (kind) {
    case Kind::Flag: return "boolean";
    case Kind::Count:
    case Kind::Number: return "number";
    case Kind::Text: return "string";
    case Kind::ByName: return "object";
    case Kind::Target: return "string or object";
    case Kind::List:
    case Kind::Repeated: break;
  }
  return "array";
}

std::string cell(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
  return escaped;
}

std::string usage(const OptionSpec& spec) {
  if (spec.flag.empty()) return "";
  return cell(lathe::format("`{}{}{}`", spec.flag, spec.placeholder.empty() ? "" : " ", spec.placeholder));
}

std::string meaning(const OptionSpec& spec) {
  const bool repeats = !spec.flag.empty() && (spec.kind == Kind::Repeated || spec.kind == Kind::ByName);
  return cell(spec.help) + (repeats ? ". Give the flag once for each" : "");
}

std::string section(const Command& command) {
  const bool optimizes = command.name.empty();
  std::string text = lathe::format("\n## graphlathe {}\n\n{}.\n", optimizes ? "IN OUT" : command.name, command.summary);
  if (command.parameters.empty()) return text;
  if (optimizes) text += "It takes the options above, and these.\n";
  text += "\n| Argument | Meaning |\n| --- | --- |\n";
  for (const OptionSpec& spec : command.parameters) {
    if (optimizes && std::ranges::contains(option_specs(), spec.key, &OptionSpec::key)) continue;
    text += lathe::format("| {} | {} |\n", usage(spec), meaning(spec));
  }
  return text;
}

}  // namespace

std::string options_page() {
  std::string text(kIntroduction);
  for (const OptionSpec& spec : option_specs())
    text += lathe::format("| {} | `{}` | {} | {} |\n", usage(spec), spec.key, json_type(spec.kind), meaning(spec));
  for (const Command& command : all_commands()) text += section(command);
  return text;
}

}  // namespace lathe
