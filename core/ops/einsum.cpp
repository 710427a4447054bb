#include "ops/einsum.h"

#include <algorithm>
#include <map>

#include "support/error.h"

namespace lathe {
namespace {

constexpr std::string_view kEllipsis = "...";

// The term's letters alone, and where among them the ellipsis stands.
struct Term {
  explicit Term(std::string text) : ellipsis(text.find(kEllipsis)), letters(std::move(text)) {
    if (has_ellipsis()) letters.erase(ellipsis, kEllipsis.size());
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    if (!std::ranges::all_of(letters, is_letter)) fail("the term {} must consist of letters", quote(letters));
  }

  bool has_ellipsis() const { return ellipsis != std::string::npos; }

  Ints labels(int64_t hidden_axes) const {
    Ints result(letters.begin(), letters.end());
    for (int64_t i = 1; i <= hidden_axes && has_ellipsis(); ++i) {
      result.insert(result.begin() + static_cast<ptrdiff_t>(ellipsis), -i);
    }
    return result;
  }

  size_t ellipsis;
  std::string letters;
};

}  // namespace

EinsumEquation parse_einsum(std::string_view equation, std::span<const int64_t> ranks) {
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow) + ",";
  if (std::ranges::count(left, ',') != std::ssize(ranks)) {
    fail("the equation {} is not one for {} inputs", quote(equation), ranks.size());
  }

  EinsumEquation result;
  std::map<int64_t, int64_t> uses;
  int64_t hidden_axes = 0;
  size_t start = 0;
  for (const int64_t rank : ranks) {
    const size_t end = left.find(',', start);
    const Term term(left.substr(start, end - start));
    start = end + 1;
    const int64_t hidden = rank - std::ssize(term.letters);
    if (hidden < 0 || (hidden > 0 && !term.has_ellipsis())) fail("{} cannot name {} axes", quote(term.letters), rank);
    hidden_axes = std::max(hidden_axes, hidden);
    for (const int64_t label : result.inputs.emplace_back(term.labels(hidden))) ++uses[label];
  }

  if (arrow == std::string::npos) {
    for (const auto& [label, count] : uses) {
      if (label < 0 || count == 1) result.output.push_back(label);
    }
    return result;
  }
  result.output = Term(text.substr(arrow + 2)).labels(hidden_axes);
  for (const int64_t label : result.output) {
    if (uses.erase(label) == 0)
      fail("the result of {} repeats a letter, or has one that no input has", quote(equation));
  }
  return result;
}

}  // namespace lathe
