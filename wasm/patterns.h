// Patterns, attributes and constants, from the objects that src/patterns.ts and src/rule-data.ts describe.
#pragma once

#include <emscripten/val.h>

#include <functional>
#include <map>

#include "rewrite/pattern.h"

namespace lathe {

Tensor constant_from(const emscripten::val& given);
// Whole numbers, of which those past the range of int64 become its ends.
Ints integers_from(const emscripten::val& list);
// `op` is a qualified name, whose schema tells integers from floats.
Attributes attributes_from(const emscripten::val& given, const std::string& op);

class PatternReader {
 public:
  using MakePredicate = std::function<Pattern::Predicate(const emscripten::val& function)>;

  // Without `make_predicate`, as for a target, predicates are left out.
  Pattern read(const emscripten::val& given, const MakePredicate& make_predicate = {});

 private:
  Pattern read_word(const emscripten::val& given, std::vector<Pattern> parts);

  // By id: a shared parameter is recognized by its very tensor.
  std::map<int, Tensor> parameters_;
};

}  // namespace lathe
