#include "ops/scan_output.h"

#include <algorithm>

#include "ir/graph.h"
#include "kernels/arrange.h"
#include "ops/common.h"
#include "ops/shapes.h"

namespace lathe {

void ScanOutput::add(const Datum& value) {
  if (value.kind != Datum::Kind::Tensor) fail("a scan output must be a tensor");
  values_.push_back(value.tensor);
}

void ScanOutput::reverse() { std::ranges::reverse(values_); }

Tensor ScanOutput::stacked(const Graph& body, size_t index, int64_t axis) const {
  if (!values_.empty()) return stack(values_, normalize_axis(axis, values_[0].rank() + 1));
  const Value& value = *body.outputs()[index];
  const auto& declared = body.output_annotations[index].type;
  const Abstract known = declared ? refine(value.abstract, believe(*declared, value.name)) : value.abstract;
  if (known.dtype == DataType::Undefined) fail("the type of {} is not known, as the body never ran", quote(value.name));
  const Shape shape = with_new_axis(known.shape, axis, 0);
  Ints dims;
  for (const Dim& size : shape.value_or(Dims{0})) dims.push_back(size.is_constant() ? size.value() : 0);
  return Tensor::allocate(known.dtype, std::move(dims));
}

}  // namespace lathe
