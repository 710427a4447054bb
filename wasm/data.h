// Tensors and the other data of a run, to and from the plain objects that src/data.ts describes.
#pragma once

#include <emscripten/val.h>

#include "api/api.h"

namespace lathe {

template <class Items, class Convert>
emscripten::val array_of(const Items& items, const Convert& convert) {
  emscripten::val array = emscripten::val::array();
  for (const auto& item : items) array.call<void>("push", convert(item));
  return array;
}

DataType type_from(const emscripten::val& name);
Datum datum_from(const emscripten::val& given);
emscripten::val to_value(const Datum& datum);

NamedData named_data_from(const emscripten::val& entries);
emscripten::val to_entries(const NamedData& data);
emscripten::val to_entries(const Attributes& attributes);

}  // namespace lathe
