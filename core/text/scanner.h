// The words, numbers and strings of ONNX's text syntax. What a word means depends on where it stands, so the parser
// asks for what it expects instead of reading a stream of tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/error.h"

namespace lathe {

bool is_identifier(std::string_view text);
// `nan`, `inf` or `infinity`, in any case.
bool is_float_word(std::string_view word);

class Scanner {
 public:
  explicit Scanner(std::string_view text);

  // These and all that follow skip spaces and comments first.
  size_t position();
  bool at_end() { return position() == text_.size(); }
  // The next character, or 0 at the end.
  char peek() { return at_end() ? '\0' : text_[next_]; }
  void rewind(size_t position) { next_ = position; }

  bool accept(char symbol);
  void expect(std::string_view symbol);
  // Calls `item` for each item between commas, up to and including `close`.
  template <class Item>
  void items_until(char close, const Item& item) {
    while (!accept(close)) {
      item();
      if (!accept(',') && peek() != close) unexpected(lathe::format(R"("," or "{}")", close));
    }
  }

  // Empty if no identifier comes next.
  std::string_view peek_identifier();
  // `what` is for the error, such as "the name of an op".
  std::string_view identifier(std::string_view what);
  bool at_name() { return peek() == '"' || !peek_identifier().empty(); }
  // An identifier or a string.
  std::string name(std::string_view what);
  std::string string();

  // Whether a number comes next that has a point or an exponent, or is `nan` or `inf`.
  bool at_float();
  bool at_number() { return !peek_number().empty(); }
  // For int64_t, uint64_t, float and double.
  template <class T>
  T number();

  // Throws `error`, with the line and column of `position`.
  [[noreturn]] void raise(size_t position, Error error) const;
  [[noreturn]] void unexpected(std::string_view expected, std::string remedy = {});

 private:
  std::string_view peek_number();
  std::string describe_next();

  std::string_view text_;
  size_t next_ = 0;
};

}  // namespace lathe
