#include "draw/text.h"

#include <algorithm>
#include <array>

#include "support/format.h"

namespace lathe::draw {
namespace {

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

// The bytes of the first character, or 0 if they are no UTF-8 or no character that XML allows.
size_t character_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC0 || lead > 0xF4 || size > text.size()) return 0;
  char32_t code = lead & (0x7F >> size);
  for (size_t i = 1; i < size; ++i) {
    if (!is_continuation(text[i])) return 0;
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeast[size] || code > 0x10FFFF || is_surrogate || code == 0xFFFE || code == 0xFFFF ? 0 : size;
}

// From U+3000 on, most characters are twice as wide.
bool starts_wide_character(char byte) { return static_cast<unsigned char>(byte) >= 0xE3; }

// In tenths of a pixel.
int title_advance(char byte) {
  const auto is_among = [byte](std::string_view letters) { return letters.contains(byte); };
  if (is_continuation(byte)) return 0;
  if (starts_wide_character(byte) || is_among("mwMW@%")) return 125;
  if (is_among("fijlrtI.,:;'!|/()[] ")) return 47;
  return byte >= 'A' && byte <= 'Z' ? 94 : 81;
}

}  // namespace

std::string shorten(std::string_view text, size_t most) {
  constexpr std::string_view kReplacement = "\uFFFD";
  std::string result = escape_controls(text.substr(0, 4 * (most + 1)));
  size_t end = 0;
  for (size_t count = 1; end < result.size(); ++count) {
    const size_t size = character_size(std::string_view(result).substr(end));
    if (count == most && end + std::max<size_t>(size, 1) < result.size()) return result.substr(0, end) + "…";
    if (size == 0) result.replace(end, 1, kReplacement);
    end += size == 0 ? kReplacement.size() : size;
  }
  return result;
}

int small_width(std::string_view text) {
  int cells = 0;
  for (const char byte : text) cells += is_continuation(byte) ? 0 : starts_wide_character(byte) ? 2 : 1;
  return (cells * 64 + 9) / 10;
}

int title_width(std::string_view text) {
  int tenths = 0;
  for (const char byte : text) tenths += title_advance(byte);
  return (tenths + 9) / 10;
}

}  // namespace lathe::draw
