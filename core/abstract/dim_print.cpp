// Writes a symbolic integer as a Python expression.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "abstract/polynomial.h"

namespace lathe {
namespace symbolic {
namespace {

constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"False",    "None",   "True",   "and",  "as",     "assert", "async",   "await",    "break", "class",
     "continue", "def",    "del",    "elif", "else",   "except", "finally", "for",      "from",  "global",
     "if",       "import", "in",     "is",   "lambda", "max",    "min",     "nonlocal", "not",   "or",
     "pass",     "raise",  "return", "try",  "while",  "with",   "yield"});

// How an expression holds together, loosest first. A division is looser than a product, since `a * (b // c)` needs
// its parentheses and `a * (b * c)` does not.
enum class Binding : uint8_t { Sum, Division, Product, Primary };

struct Text {
  std::string text;
  Binding binding = Binding::Primary;

  std::string at_least(Binding needed) const { return binding < needed ? "(" + text + ")" : text; }
};

struct Addend {
  int64_t coefficient = 0;
  std::vector<Text> factors;
};

Text print(const Sum& sum);
Text print(const Dim& dim) { return print(to_sum(dim)); }

bool is_identifier(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
  };
  return !is_digit(name.front()) && std::all_of(name.begin(), name.end(), is_allowed) &&
         std::find(kReservedWords.begin(), kReservedWords.end(), name) == kReservedWords.end();
}

Text print_symbol(const Symbol& symbol) {
  if (symbol.is_opaque()) return {"?" + std::to_string(symbol.id)};
  return {is_identifier(symbol.name) ? symbol.name : "{" + symbol.name + "}"};
}

std::string print_list(const Dims& operands) {
  std::string text;
  for (const Dim& operand : operands) text += (text.empty() ? "" : ", ") + print(operand).text;
  return text;
}

Text print_call(AtomKind kind, const std::string& arguments) {
  return {(kind == AtomKind::Minimum ? "min(" : "max(") + arguments + ")"};
}

Text print_division(const Atom& quotient, const char* sign) {
  return {print(quotient.operands[0]).at_least(Binding::Primary) + sign +
              print(quotient.operands[1]).at_least(Binding::Primary),
          Binding::Division};
}

Text print_atom(const Atom& atom) {
  if (atom.kind == AtomKind::Symbol) return print_symbol(atom.symbol);
  if (atom.kind == AtomKind::Quotient) return print_division(atom, " // ");
  const std::string operands = print_list(atom.operands);
  if (atom.kind != AtomKind::Broadcast) return print_call(atom.kind, operands);
  // The largest size, unless one of them is 0.
  return {"max(" + operands + ") * min(" + operands + ", 1)", Binding::Product};
}

// Without its sign.
Text print_magnitude(const Addend& addend) {
  const uint64_t size = magnitude(addend.coefficient);
  if (addend.factors.empty()) return {std::to_string(size)};
  if (size == 1 && addend.factors.size() == 1) return addend.factors.front();
  std::string text = size == 1 ? "" : std::to_string(size);
  for (const Text& factor : addend.factors) text += (text.empty() ? "" : " * ") + factor.at_least(Binding::Product);
  return {text, Binding::Product};
}

Text join(std::vector<Addend> addends) {
  if (addends.empty()) return {"0"};
  std::stable_partition(addends.begin(), addends.end(),
                        [](const Addend& addend) { return addend.coefficient > 0 && !addend.factors.empty(); });
  // `4 - n` reads better than `-n + 4`.
  if (addends.front().coefficient < 0 && addends.back().coefficient > 0) {
    std::rotate(addends.begin(), addends.end() - 1, addends.end());
  }
  Text result = print_magnitude(addends.front());
  if (addends.front().coefficient < 0) result = {"-" + result.at_least(Binding::Product), Binding::Sum};
  for (size_t i = 1; i < addends.size(); ++i) {
    result.text += (addends[i].coefficient < 0 ? " - " : " + ") + print_magnitude(addends[i]).text;
    result.binding = Binding::Sum;
  }
  return result;
}

// Takes a multiple of `a - k * (a // k)` out of the sum, if that leaves it shorter, to be written `a % k`.
std::optional<Addend> take_remainder(Sum& sum) {
  for (const Term& term : sum.terms) {
    const Atom* atom = sole_quotient(term);
    if (atom == nullptr) continue;
    const int64_t divisor = atom->operands[1].value();
    if (term.coefficient % divisor != 0) continue;
    const int64_t times = -(term.coefficient / divisor);
    const Sum numerator = to_sum(atom->operands[0]);
    Sum rest = add_scaled(add_scaled(sum, to_sum(term), -1), numerator, -times);
    if (!rest.is_valid || rest.variable_terms() + numerator.variable_terms() >= sum.variable_terms()) continue;
    Addend remainder{times, {print_division(*atom, " % ")}};
    sum = std::move(rest);
    return remainder;
  }
  return std::nullopt;
}

// Writes `max(a, b) - b` as the clamp `max(a - b, 0)`.
std::optional<Text> print_clamp(const Sum& sum) {
  for (const Term& term : sum.terms) {
    const Atom* atom = sole_factor(term);
    if (atom == nullptr || term.coefficient != 1 || atom->operands.size() != 2) continue;
    if (atom->kind != AtomKind::Minimum && atom->kind != AtomKind::Maximum) continue;
    const Sum rest = add_scaled(sum, to_sum(term), -1);
    const Sum first = add_scaled(rest, to_sum(atom->operands[0]), 1);
    const Sum second = add_scaled(rest, to_sum(atom->operands[1]), 1);
    if (first.is_valid && second.is_valid && (first.terms.empty() || second.terms.empty())) {
      return print_call(atom->kind, print(first.terms.empty() ? second : first).text + ", 0");
    }
  }
  return std::nullopt;
}

Text print(const Sum& sum) {
  if (std::optional<Text> clamp = print_clamp(sum)) return std::move(*clamp);
  Sum rest = sum;
  std::vector<Addend> addends;
  while (std::optional<Addend> remainder = take_remainder(rest)) addends.push_back(std::move(*remainder));
  for (const Term& term : rest.terms) {
    Addend& addend = addends.emplace_back(Addend{term.coefficient, {}});
    for (const AtomPtr& factor : term.factors) addend.factors.push_back(print_atom(*factor));
  }
  return join(std::move(addends));
}

}  // namespace
}  // namespace symbolic

std::string to_string(const Dim& dim) {
  if (!dim.is_known()) return "?";
  if (dim.is_constant()) return std::to_string(dim.value());
  const Symbol* symbol = dim.as_symbol();
  return symbol != nullptr && !symbol->is_opaque() ? symbol->name : symbolic::print(dim).text;
}

}  // namespace lathe
