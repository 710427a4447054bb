#include "support/format.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <utility>

namespace lathe {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  const auto fold = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (fold(letter) == fold(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string format_arguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

std::string escape_controls(std::string_view text) {
  size_t i = 0;
  while (i < text.size() && text[i] >= ' ' && text[i] <= '~') ++i;
  std::string escaped(text.substr(0, i));
  for (; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are controls too: 0xC2 and a byte from 0x80 to 0x9F in UTF-8.
    if (byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80) {
      escaped += lathe::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      escaped += lathe::format("\\x{:02x}", byte);
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

std::string quote(std::string_view text) { return '"' + escape_controls(text) + '"'; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string format_bytes(double bytes) {
  if (bytes < 1000) return lathe::format("{:.0f} B", bytes);
  constexpr std::array units{"kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (bytes /= 1000; bytes >= 999.95 && unit + 1 < units.size(); bytes /= 1000) ++unit;
  return lathe::format("{:.1f} {}", bytes, units[unit]);
}

std::string suggest(std::string_view typed, std::span<const std::string> known, std::string otherwise) {
  size_t least = std::max<size_t>(2, typed.size() / 3) + 1;
  for (const std::string& name : known) {
    if (std::max(name.size(), typed.size()) - std::min(name.size(), typed.size()) >= least) continue;
    if (const size_t distance = edit_distance(typed, name); distance < least) {
      least = distance;
      otherwise = lathe::format("did you mean {}?", quote(name));
    }
  }
  return otherwise;
}

}  // namespace lathe
