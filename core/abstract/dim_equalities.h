// Equalities between symbolic dimensions, kept as substitutions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "abstract/dim.h"

namespace lathe {

class DimEqualities {
 public:
  size_t size() const { return substitutions_.size(); }
  bool empty() const { return substitutions_.empty(); }
  void clear() { substitutions_.clear(); }

  // Records `a == b` if that can be solved for a symbol or a broadcast without loss of information.
  void add(const Dim& a, const Dim& b);
  // `dim` with the substitutions applied.
  Dim simplify(const Dim& dim) const;

 private:
  struct Substitution {
    Dim atom;
    Dim replacement;
  };

  static std::optional<Substitution> solve_equation(const Dim& a, const Dim& b);

  std::map<uint64_t, Substitution> substitutions_;  // By the hash of the atom.
};

}  // namespace lathe
