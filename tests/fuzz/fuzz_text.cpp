// The libFuzzer target for ONNX's text syntax.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <string>
#include <vector>

#include "exercise.h"
#include "ops/registry.h"
#include "support/random.h"
#include "text/parser.h"

namespace lathe {
namespace {

constexpr auto kSmallNumbers = std::to_array<std::string_view>({"0", "0", "1", "-1", "2", "-2", "3", "5", "-7", "64"});
constexpr auto kLargeNumbers = std::to_array<std::string_view>(
    {"65536", "2147483647", "-2147483648", "4294967296", "1099511627776", "4611686018427387904", "9223372036854775807",
     "-9223372036854775807", "-9223372036854775808"});
constexpr auto kFloats = std::to_array<std::string_view>({"0.0", "-1.0", "1e-30", "1e30", "-1e30", "inf", "nan"});
constexpr auto kTypes = std::to_array<std::string_view>(
    {"float", "double", "float16", "int8", "uint8", "int32", "int64", "uint64", "int4", "bool", "string", "complex64"});

// Whether the brace at `position` opens the elements of a tensor of floats, which seldom decide what code runs.
bool opens_floats(std::string_view text, size_t position) {
  const std::string_view before = text.substr(0, position);
  const size_t type = before.rfind("float");
  return before.ends_with("= ") && type != std::string_view::npos &&
         before.find_first_of("{}()", type) == std::string_view::npos;
}

// The names and numbers after the model's header. Of a tensor of floats, only the first element counts.
std::vector<std::string_view> words_of(std::string_view text) {
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  std::vector<std::string_view> words;
  for (auto end = std::ranges::find(text, '>');;) {
    const auto start = std::find_if(end, text.end(), is_in_word);
    if (start == text.end()) return words;
    end = std::find_if_not(start, text.end(), is_in_word);
    words.emplace_back(start, end);
    const auto brace = static_cast<size_t>(start - text.begin()) - 1;
    if (text[brace] == '{' && opens_floats(text, brace)) end = std::find(end, text.end(), '}');
  }
}

template <class Range>
auto pick(const Range& range, Random& random) {
  return range[random.next() % range.size()];
}

bool is_number(std::string_view word) { return word[0] == '-' || std::isdigit(word[0]) != 0; }

// Another word of the same kind.
std::string_view stand_in(std::string_view word, const std::vector<std::string_view>& words, Random& random) {
  if (is_number(word) && word.contains('.')) return pick(kFloats, random);
  if (is_number(word)) return random.one_in(2) ? pick(kSmallNumbers, random) : pick(kLargeNumbers, random);
  if (data_type_from_name(word)) return pick(kTypes, random);
  if (std::isupper(word[0]) != 0) return word.size() > 1 ? pick(all_schemas(), random).name : "0";
  const std::string_view other = pick(words, random);
  return is_number(other) ? "\"\"" : other;
}

}  // namespace
}  // namespace lathe

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

// A changed byte seldom leaves a model, so most mutations change a word, and get past the parser.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  using namespace lathe;
  Random random(seed);
  std::string text(data, data + size);
  const std::vector<std::string_view> words = words_of(text);
  if (words.empty() || random.one_in(8)) return LLVMFuzzerMutate(data, size, capacity);
  std::string_view word = pick(words, random);
  if (!is_number(word)) word = pick(words, random);
  text.replace(static_cast<size_t>(word.data() - text.data()), word.size(), std::string(stand_in(word, words, random)));
  const size_t kept = std::min(text.size(), capacity);
  std::memcpy(data, text.data(), kept);
  return kept;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lathe;
  exercise([](const SourcePtr& source) { return parse_model(read_all(*source)); }, {data, size});
  return 0;
}
