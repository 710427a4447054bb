// Parsing the command line with CLI11.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "api/api.h"
#include "cli/command.h"
#include "support/error.h"

namespace lathe {
namespace {

using Kind = OptionSpec::Kind;

bool is_positional(const OptionSpec& spec) { return !spec.flag.starts_with("-"); }

std::string synopsis(const Command& command) {
  std::string text = command.name.empty() ? "graphlathe" : "graphlathe " + std::string(command.name);
  for (const OptionSpec& spec : command.parameters) {
    if (is_positional(spec)) text.append(" ").append(spec.flag);
  }
  return std::ranges::all_of(command.parameters, is_positional) ? text : text + " [options]";
}

std::string other_commands(std::span<const Command> commands) {
  std::string text = "Other commands, each with its own --help:";
  for (const Command& command : commands.subspan(1))
    text += lathe::format("\n  {:<36} {}", synopsis(command), command.summary);
  return text;
}

std::string check_count(const std::string& text) {
  const bool is_count = !text.empty() && text.size() < 20 && text.find_first_not_of("0123456789") == std::string::npos;
  return is_count ? "" : text + " is not a whole number, 0 or more";
}

std::string check_number(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const bool is_number = !text.empty() && *end == '\0' && std::isfinite(number) && number >= 0;
  return is_number ? "" : text + " is not a number, 0 or more";
}

CLI::Option* declare(CLI::App& app, const OptionSpec& spec) {
  const std::string flag(spec.flag);
  const std::string help(spec.help);
  if (spec.kind == Kind::Flag) return app.add_flag(flag)->description(help)->disable_flag_override();
  CLI::Option* option = app.add_option(flag)->description(help)->type_name(std::string(spec.placeholder))->take_all();
  if (spec.kind == Kind::List) option->delimiter(',');
  if (spec.kind == Kind::Count) option->check(check_count);
  if (spec.kind == Kind::Number) option->check(check_number);
  return option;
}

[[noreturn]] void refuse_extra(const std::string& word, const Command& command) {
  std::vector<std::string> flags;
  flags.reserve(command.parameters.size());
  for (const OptionSpec& spec : command.parameters) {
    if (!is_positional(spec)) flags.emplace_back(spec.flag);
  }
  const std::string usage = "usage: " + synopsis(command);
  if (!word.starts_with("-")) throw Error(lathe::format("{} is one argument too many", quote(word)), {}, usage);
  throw Error(lathe::format("there is no option {}", quote(word)), {},
              suggest(word.substr(0, word.find('=')), flags, usage + "; --help lists the options"));
}

// A first word that does not look like a path, and is none, was meant as a command.
void refuse_misspelt_command(const std::string& word, std::span<const Command> commands, System& system) {
  if (word.empty() || word.starts_with('-') || word.contains('.') || system.get_file_name(word) != word) return;
  if (system.real_path(word)) return;
  std::vector<std::string> names;
  for (const Command& command : commands.subspan(1)) names.emplace_back(command.name);
  const std::string usage =
      lathe::format("usage: {}; the other commands are {}", synopsis(commands[0]), join(names, ", "));
  throw Error(lathe::format("there is no command or file {}", quote(word)), {}, suggest(word, names, usage));
}

}  // namespace

std::optional<double> Arguments::number(std::string_view key) const {
  return has(key) ? std::optional(std::strtod(text(key).c_str(), nullptr)) : std::nullopt;
}

std::vector<std::pair<std::string, std::string>> by_name(const Arguments& arguments, std::string_view key) {
  std::vector<std::pair<std::string, std::string>> entries;
  if (!arguments.has(key)) return entries;
  for (const std::string& entry : arguments.given.find(key)->second) {
    // A name may contain colons, as TensorFlow's `input:0` does.
    const size_t colon = entry.rfind(':');
    entries.emplace_back(colon == std::string::npos ? "" : entry.substr(0, colon), entry.substr(colon + 1));
  }
  return entries;
}

std::optional<Invocation> parse_arguments(std::vector<std::string> words, std::span<const Command> commands,
                                          System& system) {
  const auto named = std::ranges::find(commands.subspan(1), words.empty() ? "" : words[0], &Command::name);
  const Command& command = named == commands.end() ? commands[0] : *named;
  if (command.name.empty() && !words.empty()) refuse_misspelt_command(words[0], commands, system);
  if (!command.name.empty()) words.erase(words.begin());

  CLI::App app{std::string(command.summary)};
  app.usage("Usage: " + synopsis(command))
      ->allow_extras()
      ->set_version_flag("--version", "graphlathe " + std::string(version()));
  app.get_formatter()->enable_footer_formatting(false);
  if (command.name.empty()) app.footer(other_commands(commands));
  std::vector<CLI::Option*> options;
  options.reserve(command.parameters.size());
  for (const OptionSpec& spec : command.parameters) options.push_back(declare(app, spec));
  try {
    std::ranges::reverse(words);  // CLI11 takes them from the back.
    app.parse(std::move(words));
  } catch (const CLI::CallForHelp&) {
    system.print(app.help());
    return std::nullopt;
  } catch (const CLI::CallForVersion& version) {
    system.print(std::string(version.what()) + "\n");
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(escape_controls(error.what()), {}, "--help lists the options");
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") refuse_extra(word, command);
  }

  Invocation invocation{&command};
  for (size_t i = 0; i < options.size(); ++i) {
    const OptionSpec& spec = command.parameters[i];
    if (!options[i]->empty()) {
      invocation.arguments.given.emplace(spec.key, options[i]->results());
    } else if (is_positional(spec)) {
      throw Error(lathe::format("{} is missing", spec.flag), {}, "usage: " + synopsis(command) + "; --help tells more");
    }
  }
  return invocation;
}

}  // namespace lathe
