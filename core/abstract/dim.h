// A symbolic integer: the size of an axis, or an element of a small tensor that is computed from sizes.
//
// Expressions are kept in one normal form, a polynomial with integer coefficients over atoms (symbols, floor
// divisions, minima, maxima and broadcasts), so that equal sizes compare equal. Every operation is exact for all
// values of the symbols within their bounds. Where that cannot be had (overflow, a divisor that is zero, an
// expression past the size limit), the result is unknown, and unknown operands give unknown results.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lathe {

// Inclusive bounds. The ends of int64 stand for "unbounded".
struct Bounds {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  friend bool operator==(const Bounds&, const Bounds&) = default;
};

// No axis is longer. The margin below int64 lets `min(n, INT64_MAX)` and `n + 1` be decided.
inline constexpr int64_t kMaxSize = int64_t{1} << 48;
inline constexpr Bounds kSizeBounds{0, kMaxSize};

// Two symbols are the same if `name` and `id` agree.
struct Symbol {
  std::string name;  // An input's dimension name, or `x[2]` for an unnamed one. Empty for an opaque symbol.
  uint64_t id = 0;   // Tells opaque symbols apart: sizes that only running the model reveals.
  Bounds bounds = kSizeBounds;

  bool is_opaque() const { return name.empty(); }
};

class Dim {
 public:
  struct Polynomial;

  Dim() = default;                                           // Unknown.
  Dim(int64_t value) : value_(value), is_constant_(true) {}  // NOLINT(google-explicit-constructor)
  explicit Dim(Symbol symbol);

  static Dim unknown() { return {}; }

  bool is_known() const { return is_constant_ || polynomial_ != nullptr; }
  bool is_constant() const { return is_constant_; }
  // Only for a constant.
  int64_t value() const;
  // The symbol, if this is nothing but one.
  const Symbol* as_symbol() const;
  // Whether it is known and has no opaque symbol, so that it follows from the shapes of the inputs.
  bool is_resolved() const;
  // Each symbol once, in a fixed order.
  std::vector<Symbol> symbols() const;
  Bounds bounds() const;
  // 0 for a constant, and more for longer expressions.
  int complexity() const;
  // The same on every platform.
  uint64_t hash() const;

  // Whether the two are provably equal. Unknown equals nothing, not even itself.
  friend bool operator==(const Dim& a, const Dim& b) {
    return a.is_constant_ || b.is_constant_ ? a.is_constant_ == b.is_constant_ && a.value_ == b.value_
                                            : equal_expressions(a, b);
  }

 private:
  friend struct DimAccess;
  static bool equal_expressions(const Dim& a, const Dim& b);

  std::shared_ptr<const Polynomial> polynomial_;
  int64_t value_ = 0;
  bool is_constant_ = false;
};

using Dims = std::vector<Dim>;

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator*(const Dim& a, const Dim& b);

// A symbolic divisor is taken to be nonzero: the op that divides would have failed.
Dim floor_div(const Dim& a, const Dim& b);
Dim ceil_div(const Dim& a, const Dim& b);
// Rounds toward zero, as ONNX's Div does.
Dim truncating_div(const Dim& a, const Dim& b);
// Has the sign of the divisor, as in Python.
Dim floor_mod(const Dim& a, const Dim& b);
// `a / b` if `a` is `b` times a polynomial, else unknown.
Dim exact_div(const Dim& a, const Dim& b);

Dim minimum(const Dim& a, const Dim& b);
Dim maximum(const Dim& a, const Dim& b);
Dim product(std::span<const Dim> dims);

// The size that broadcasting two sizes gives when it succeeds, or nothing if it certainly fails. `N` with `M` is
// neither but an atom of its own, and `N` with 5 is 5, as is unknown with 5.
std::optional<Dim> broadcast(const Dim& a, const Dim& b);

// True or false where that holds for all values of the symbols, else nothing.
std::optional<bool> decide_equal(const Dim& a, const Dim& b);
std::optional<bool> decide_less_equal(const Dim& a, const Dim& b);

inline bool always_at_most(const Dim& a, const Dim& b) { return decide_less_equal(a, b).value_or(false); }
inline bool never_equal(const Dim& a, const Dim& b) { return !decide_equal(a, b).value_or(true); }

// Replaces each symbol for which `lookup` has an answer, and simplifies.
Dim substitute(const Dim& dim, const std::function<std::optional<Dim>(const Symbol&)>& lookup);

// A Python expression, as written to `dim_param`: `past + seq`, `(height + 1) // 2`, `2 * {p2o.Dim.0}`. A named
// symbol by itself is its bare name, an opaque one is `?7`, and unknown is `?`.
std::string to_string(const Dim& dim);

}  // namespace lathe
