// libc++ formats floats to a given precision with 105 kB of tables, which add 40 kB to the gzipped module.
// cmake/wasm.cmake redirects its two routines here, to the C library, which prints the same digits without tables.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <string>

namespace {

std::to_chars_result print_float(const char* pattern, char* first, char* last, double value, uint32_t precision) {
  const int length = std::snprintf(nullptr, 0, pattern, static_cast<int>(precision), value);
  if (length < 0 || length > last - first) return {last, std::errc::value_too_large};
  std::string text(static_cast<size_t>(length), '\0');
  std::snprintf(text.data(), text.size() + 1, pattern, static_cast<int>(precision), value);
  return {std::ranges::copy(text, first).out, std::errc()};
}

}  // namespace

std::to_chars_result print_fixed(char* first, char* last, double value,
                                 uint32_t precision) asm("__wrap_" LATHE_FIXED_SYMBOL);
std::to_chars_result print_scientific(char* first, char* last, double value,
                                      uint32_t precision) asm("__wrap_" LATHE_SCIENTIFIC_SYMBOL);

std::to_chars_result print_fixed(char* first, char* last, double value, uint32_t precision) {
  return print_float("%.*f", first, last, value, precision);
}

std::to_chars_result print_scientific(char* first, char* last, double value, uint32_t precision) {
  return print_float("%.*e", first, last, value, precision);
}
