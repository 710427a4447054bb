// The list of options, from which the command's flags and help are made.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lathe {

struct OptionSpec {
  enum class Kind : uint8_t {
    Flag,      // A boolean.
    Count,     // A whole number, not negative.
    Number,    // Any number that is not negative.
    Text,      // A string.
    List,      // An array of strings. The flag takes them with commas between.
    ByName,    // An object of strings or arrays. The flag is given once for each, as `name:value` or just the value.
    Repeated,  // An array of strings, which may contain commas. The flag is given once for each.
    Target,    // A string or an object. The flag takes a name, or a file that holds the object.
  };

  std::string_view key;
  std::string_view flag;  // Empty if the command has none.
  Kind kind;
  std::string_view placeholder;
  std::string_view help;
};

std::span<const OptionSpec> option_specs();

}  // namespace lathe
