// When an op gives the same results in another element type, and what it then needs of the Casts around it.
#pragma once

#include <optional>

#include "passes/retype.h"
#include "passes/target/integer_ranges.h"

namespace lathe {

// In a wider type a result may stray: it is right only once the Cast back has wrapped or rounded it.
struct Conduct {
  bool takes_strays = false;   // Whether stray inputs leave the outputs right, once those are cast back.
  bool passes_strays = false;  // Whether the outputs stray if an input does.
  bool makes_strays = false;   // Whether they may stray in any case.
};

class Exactness {
 public:
  // With `narrow`, 64-bit values are taken to fit 32 bits, but for constants that do not.
  Exactness(const Graph& root, bool narrow) : ranges_(root), narrow_(narrow) {}

  // Nothing if the node might compute something else with this group in that type.
  std::optional<Conduct> conduct(const Node& node, const TypeGroup& group, DataType type) const;

 private:
  bool fits(const Value& value, DataType type, bool is_result) const;
  bool can_create(const Node& node, DataType type) const;

  IntegerRanges ranges_;
  bool narrow_;
};

}  // namespace lathe
