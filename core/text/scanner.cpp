#include "text/scanner.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "text/text_error.h"

namespace lathe {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kLongestExcerpt = 40;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool continues_character(char c) { return (c & 0xC0) == 0x80; }

std::string_view leading_identifier(std::string_view text) {
  if (text.empty() || !is_letter(text[0])) return {};
  return {text.begin(), std::ranges::find_if_not(text, [](char c) { return is_letter(c) || is_digit(c); })};
}

std::string excerpt(std::string_view text) {
  return text.size() > kLongestExcerpt ? quote(text.substr(0, kLongestExcerpt)) + "..." : quote(text);
}

}  // namespace

bool is_identifier(std::string_view text) { return !text.empty() && leading_identifier(text) == text; }

bool is_float_word(std::string_view word) {
  const auto equals = [word](std::string_view lower) {
    return std::ranges::equal(word, lower, [](char a, char b) { return (a | 0x20) == b; });
  };
  return equals("nan") || equals("inf") || equals("infinity");
}

Scanner::Scanner(std::string_view text) : text_(text) {
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    raise(0, Error("the text is not UTF-8", "it starts with the byte-order mark of UTF-16", "save the file as UTF-8"));
  }
}

size_t Scanner::position() {
  while (next_ < text_.size()) {
    if (text_[next_] == '#') {
      next_ = std::min(text_.find_first_of("\r\n", next_), text_.size());
    } else if (is_space(text_[next_])) {
      ++next_;
    } else {
      break;
    }
  }
  return next_;
}

bool Scanner::accept(char symbol) {
  if (peek() != symbol) return false;
  ++next_;
  return true;
}

void Scanner::expect(std::string_view symbol) {
  if (!text_.substr(position()).starts_with(symbol)) unexpected(quote(symbol));
  next_ += symbol.size();
}

std::string_view Scanner::peek_identifier() { return leading_identifier(text_.substr(position())); }

std::string_view Scanner::identifier(std::string_view what) {
  const std::string_view word = peek_identifier();
  if (word.empty()) unexpected(what);
  next_ += word.size();
  return word;
}

std::string Scanner::name(std::string_view what) { return peek() == '"' ? string() : std::string(identifier(what)); }

std::string Scanner::string() {
  const size_t start = position();
  if (!accept('"')) unexpected("a string in double quotes");
  std::string value;
  for (; next_ < text_.size() && text_[next_] != '"'; ++next_) {
    // A backslash only shields the next character: `\n` is the letter n.
    if (text_[next_] == '\\' && next_ + 1 < text_.size()) ++next_;
    value += text_[next_];
  }
  if (next_ == text_.size()) {
    raise(start, Error("this string never ends", "the text ends before a closing quote",
                       R"(close it with ", and write a quote or a backslash within it as \" or \\)"));
  }
  ++next_;
  return value;
}

std::string_view Scanner::peek_number() {
  const std::string_view rest = text_.substr(position());
  size_t end = 0;
  const auto skip_one_of = [&](std::string_view choices) {
    const bool found = end < rest.size() && choices.contains(rest[end]);
    end += found ? 1 : 0;
    return found;
  };
  const auto skip_digits = [&] {
    const size_t start = end;
    while (end < rest.size() && is_digit(rest[end])) ++end;
    return end > start;
  };
  skip_one_of("-");
  if (!skip_digits()) {
    const std::string_view word = leading_identifier(rest.substr(end));
    return rest.substr(0, is_float_word(word) ? end + word.size() : 0);
  }
  if (skip_one_of(".")) skip_digits();
  const size_t mantissa_end = end;
  if (!skip_one_of("eE")) return rest.substr(0, end);
  skip_one_of("+-");
  return rest.substr(0, skip_digits() ? end : mantissa_end);
}

bool Scanner::at_float() { return peek_number().find_first_not_of("-0123456789") != std::string_view::npos; }

template <class T>
T Scanner::number() {
  const std::string_view digits = peek_number();
  T value{};
  bool fits = true;
  if constexpr (std::is_integral_v<T>) {
    if (digits.empty() || at_float()) unexpected("an integer");
    fits = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc{};
  } else {
    if (digits.empty()) unexpected("a number", "write numbers like 2, -0.5, 1e-3, inf or nan");
    // Emscripten's library has no `from_chars` for floats. These round correctly on both builds.
    const std::string terminated(digits);
    if constexpr (std::is_same_v<T, float>) {
      value = std::strtof(terminated.c_str(), nullptr);
    } else {
      value = std::strtod(terminated.c_str(), nullptr);
    }
    fits = !std::isinf(value) || is_letter(digits.back());
  }
  if (!fits) {
    raise(next_, Error(lathe::format("the number {} is out of range", excerpt(digits)), "its type has no such value",
                       "correct the number, or use a wider type"));
  }
  next_ += digits.size();
  return value;
}

template int64_t Scanner::number();
template uint64_t Scanner::number();
template float Scanner::number();
template double Scanner::number();

void Scanner::raise(size_t position, Error error) const {
  const std::string_view before = text_.substr(0, position);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto row = static_cast<size_t>(std::ranges::count(before, '\n')) + 1;
  const size_t column = line.size() - static_cast<size_t>(std::ranges::count_if(line, continues_character)) + 1;
  const std::string place = lathe::format("line {}, column {}", row, column);
  error.node = error.node.empty() ? place : place + ", " + error.node;
  throw TextError(std::move(error), row, column);
}

std::string Scanner::describe_next() {
  if (at_end()) return "the end of the text";
  if (peek() == '"') return "a string";
  if (at_name()) return excerpt(peek_identifier());
  if (at_number()) return excerpt(peek_number());
  const auto byte = static_cast<unsigned char>(peek());
  return byte < 0x80 ? quote(text_.substr(next_, 1)) : lathe::format("a character outside ASCII (byte 0x{:02x})", byte);
}

void Scanner::unexpected(std::string_view expected, std::string remedy) {
  if (remedy.empty()) {
    remedy = at_end() ? "check that the file is whole and that every bracket is closed"
                      : "correct the text here; a name with other than letters, digits and _ needs double quotes";
  }
  raise(position(), Error(lathe::format("expected {}, but found {}", expected, describe_next()),
                          "the text does not follow ONNX's text syntax", std::move(remedy)));
}

}  // namespace lathe
