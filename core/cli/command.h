// A command as data: its arguments, and the function that does its work.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/option_spec.h"
#include "support/system.h"

namespace lathe {

inline constexpr int kDone = 0;
inline constexpr int kDifferent = 1;
inline constexpr int kRefused = 2;

// What was typed, by the keys of the command's parameters. Counts and numbers have been checked.
struct Arguments {
  bool has(std::string_view key) const { return given.contains(key); }
  // The last one given, or empty.
  std::string text(std::string_view key) const { return has(key) ? given.find(key)->second.back() : ""; }
  uint64_t count(std::string_view key, uint64_t fallback) const { return has(key) ? std::stoull(text(key)) : fallback; }
  std::optional<double> number(std::string_view key) const;

  std::map<std::string, std::vector<std::string>, std::less<>> given;
};

// The entries of an option of the kind `ByName`. The name is empty where only the value was given.
std::vector<std::pair<std::string, std::string>> by_name(const Arguments& arguments, std::string_view key);

struct Command {
  std::string_view name;  // Empty for the one that optimizes.
  std::string_view summary;
  // One whose flag has no dashes is positional, and required.
  std::vector<OptionSpec> parameters;
  int (*run)(const Arguments&, System&);
};

// The one that optimizes comes first.
std::vector<Command> all_commands();

struct Invocation {
  const Command* command;
  Arguments arguments;
};

// The first command is the one without a name. Nothing if help or the version was asked for, and has been printed.
// Throws an `Error` for a mistake.
std::optional<Invocation> parse_arguments(std::vector<std::string> words, std::span<const Command> commands,
                                          System& system);

}  // namespace lathe
