// What a value holds while a model runs.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "tensor/datum_list.h"
#include "tensor/tensor.h"

namespace lathe {

struct Datum {
  // An optional is `None` or else what it holds.
  enum class Kind : uint8_t { None, Tensor, Sequence, Map };

  Datum() = default;
  Datum(Tensor value) : kind(Kind::Tensor), tensor(std::move(value)) {}  // NOLINT(google-explicit-constructor)

  static Datum sequence(std::vector<Datum> items) { return {Kind::Sequence, std::move(items)}; }
  // Two vectors of one length.
  static Datum map(Tensor keys, Tensor values) { return {Kind::Map, {std::move(keys), std::move(values)}}; }

  Kind kind = Kind::None;
  Tensor tensor;
  DatumList items;  // A sequence's elements, or a map's keys and its values.

 private:
  Datum(Kind kind, std::vector<Datum> items) : kind(kind), items(std::move(items)) {}
};

}  // namespace lathe
