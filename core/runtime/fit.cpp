#include "runtime/fit.h"

#include <algorithm>

#include "support/error.h"

namespace lathe {
namespace {

bool tensor_fits(const Tensor& tensor, const Abstract& type) {
  if (type.dtype != DataType::Undefined && type.dtype != tensor.dtype()) return false;
  return !type.shape || std::ranges::equal(*type.shape, tensor.dims(), [](const Dim& dim, int64_t size) {
    return !dim.is_constant() || dim.value() == size;
  });
}

bool fits(const Datum& datum, const Abstract& type) {
  switch (type.kind) {
    case ValueKind::Tensor: return datum.kind == Datum::Kind::Tensor && tensor_fits(datum.tensor, type);
    case ValueKind::Optional: return datum.kind == Datum::Kind::None || fits(datum, type.element());
    case ValueKind::Map: return datum.kind == Datum::Kind::Map && datum.items[0].tensor.dtype() == type.dtype;
    case ValueKind::Sequence:
      return datum.kind == Datum::Kind::Sequence &&
             std::ranges::all_of(datum.items, [&](const Datum& item) { return fits(item, type.element()); });
    default: return true;
  }
}

}  // namespace

Abstract declared_type(const Value& input) {
  return input.annotation.type ? believe(*input.annotation.type, input.name) : Abstract();
}

void require_fit(const Graph& graph, const std::vector<Datum>& inputs) {
  const Values required = required_inputs(graph);
  if (inputs.size() != required.size()) fail("the model takes {} inputs, not {}", required.size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Abstract type = declared_type(*required[i]);
    if (!fits(inputs[i], type)) {
      throw Error(
          lathe::format("the data for input {} is {}", quote(required[i]->name), broaden(Abstract::of(inputs[i]))),
          "the model declares it as " + escape_controls(to_string(type)), "give it that type and shape");
    }
  }
}

}  // namespace lathe
