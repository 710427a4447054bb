// Text for messages. Any type with a `to_string` beside it can be an argument, and so can a vector of arguments.
#pragma once

#include <concepts>
#include <format>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lathe {

// Out of line, so that the formatting machinery is compiled once.
std::string format_arguments(std::string_view pattern, std::format_args arguments);

template <class... Args>
std::string format(std::string_view pattern, const Args&... args);

// The items with `separator` between them.
template <class Range>
std::string join(const Range& items, std::string_view separator) {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    text.append(gap).append(lathe::format("{}", item));
    gap = separator;
  }
  return text;
}

namespace detail {

template <class T>
decltype(auto) printable(const T& value) {
  // A number would also find the `to_string` of a type that it converts to.
  if constexpr (!std::is_arithmetic_v<T> && requires { to_string(value); }) {
    return to_string(value);
  } else if constexpr (!std::convertible_to<T, std::string_view> && requires { value.begin(); }) {
    return "[" + join(value, ",") + "]";
  } else {
    return (value);
  }
}

}  // namespace detail

// Call it as `lathe::format`: an unqualified call would also find `std::format`.
template <class... Args>
std::string format(std::string_view pattern, const Args&... args) {
  return [pattern](const auto&... values) {
    return format_arguments(pattern, std::make_format_args(values...));
  }(detail::printable(args)...);
}

// `text` with control characters escaped, so that a name from a model cannot steer a terminal.
std::string escape_controls(std::string_view text);

// `text` in double quotes and escaped, for use in a message.
std::string quote(std::string_view text);

// Changes only ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

// 1536 is "1.5 kB".
std::string format_bytes(double bytes);

// A remedy for a misspelt name: `did you mean "…"?` with the nearest of `known`, or `otherwise` if none is near.
std::string suggest(std::string_view typed, std::span<const std::string> known, std::string otherwise);

}  // namespace lathe
