#include "abstract/abstract.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

Abstract holder(ValueKind kind, Abstract element, Dim length) {
  return {.kind = kind, .inner = std::make_shared<Abstract>(std::move(element)), .length = std::move(length)};
}

bool is_real(DataType type) { return is_integer(type) || is_float(type) || type == DataType::Bool; }

// Elements that are not exact integers within int64 are unknown, and so is -0.
Dims exact_integers(const Tensor& tensor) {
  Dims elements = to_dims(to_integers(tensor));
  if (is_float(tensor.dtype()) || tensor.dtype() == DataType::Uint64) {
    const std::vector<double> values = to_doubles(tensor);
    for (size_t i = 0; i < values.size(); ++i) {
      const double x = values[i];
      if (std::trunc(x) != x || std::abs(x) >= 0x1p63 || (x == 0 && std::signbit(x))) elements[i] = Dim();
    }
  }
  return elements;
}

}  // namespace

Abstract Abstract::tensor(DataType dtype, Shape shape) {
  return {.kind = ValueKind::Tensor, .dtype = dtype, .shape = std::move(shape)};
}

Abstract Abstract::of(const Tensor& constant) {
  Abstract result = tensor(constant.dtype(), to_dims(constant.dims()));
  result.constant = constant;
  return result;
}

Abstract Abstract::of(const Datum& datum) {
  if (datum.kind == Datum::Kind::Tensor) return of(datum.tensor);
  if (datum.kind == Datum::Kind::None) return optional({}, 0);
  if (datum.kind == Datum::Kind::Map) {
    return map(datum.items[0].tensor.dtype(), tensor(datum.items[1].tensor.dtype(), Dims{}));
  }
  // The executor describes a sequence before each op that reads it, so the cost must not grow with its length.
  if (std::ssize(datum.items) > kMaxElements) {
    const Datum& first = datum.items[0];
    return sequence(first.tensor ? tensor(first.tensor.dtype()) : Abstract(), std::ssize(datum.items));
  }
  std::vector<Abstract> items;
  items.reserve(datum.items.size());
  for (const Datum& item : datum.items) items.push_back(of(item));
  return sequence_of(std::move(items));
}

Abstract Abstract::of(DataType dtype, const Ints& dims, Dims elements) {
  Abstract result = tensor(dtype, to_dims(dims));
  result.set_elements(std::move(elements));
  return result;
}

Abstract Abstract::sequence(Abstract element, Dim length) {
  return holder(ValueKind::Sequence, std::move(element), std::move(length));
}

Abstract Abstract::sequence_of(std::vector<Abstract> items) {
  Abstract common = items.empty() ? Abstract() : broaden(items[0]);
  for (const Abstract& item : items) common = join(common, item);
  Abstract result = sequence(std::move(common), std::ssize(items));
  result.items = std::make_shared<std::vector<Abstract>>(std::move(items));
  return result;
}

Abstract Abstract::optional(Abstract element, Dim length) {
  return holder(ValueKind::Optional, std::move(element), std::move(length));
}

Abstract Abstract::map(DataType key, Abstract value) {
  Abstract result = holder(ValueKind::Map, std::move(value), {});
  result.dtype = key;
  return result;
}

Dim Abstract::dim(int64_t axis) const {
  if (!shape) return {};
  const int64_t axes = std::ssize(*shape);
  if (axis < -axes || axis >= axes) fail("{} has no axis {}", *this, axis);
  return (*shape)[static_cast<size_t>(axis < 0 ? axis + axes : axis)];
}

std::optional<Ints> Abstract::static_shape() const { return shape ? to_constants(*shape) : std::nullopt; }

std::optional<Dims> Abstract::elements() const {
  if (symbolic) return *symbolic;
  const Dim size = count();
  if (!size.is_constant() || size.value() < 0 || size.value() > kMaxElements) return std::nullopt;
  return constant && is_real(dtype) ? exact_integers(constant) : Dims(static_cast<size_t>(size.value()));
}

std::optional<Ints> Abstract::integers() const {
  if (!constant || !(is_integer(dtype) || dtype == DataType::Bool)) return std::nullopt;
  return to_integers(constant);
}

std::optional<double> Abstract::number() const {
  if (!constant || constant.count() != 1 || !is_real(dtype)) return std::nullopt;
  return to_doubles(constant)[0];
}

void Abstract::set_elements(Dims elements) {
  LATHE_ASSERT(count() == std::ssize(elements));
  constant = {};
  symbolic = nullptr;
  if (!is_real(dtype)) return;
  for (Dim& element : elements) {
    if (dtype == DataType::Int64 || !element.is_known()) continue;
    if (const Bounds range = element.bounds(); !holds_integers(dtype, range.low, range.high)) element = Dim();
  }
  if (const auto numbers = to_constants(elements)) {
    if (const auto dims = static_shape()) constant = from_integers(dtype, *dims, *numbers);
  } else if (std::ssize(elements) <= kMaxElements && std::ranges::any_of(elements, &Dim::is_known)) {
    symbolic = std::make_shared<Dims>(std::move(elements));
  }
}

const Abstract& Abstract::element() const {
  static const Abstract unknown;
  return inner ? *inner : unknown;
}

std::optional<Ints> to_constants(std::span<const Dim> dims) {
  if (!std::ranges::all_of(dims, &Dim::is_constant)) return std::nullopt;
  Ints values(dims.size());
  std::ranges::transform(dims, values.begin(), &Dim::value);
  return values;
}

std::string to_string(const Abstract& value) {
  const std::string type = value.dtype == DataType::Undefined ? "?" : std::string(to_string(value.dtype));
  const std::string shape = value.shape ? lathe::format("{}", *value.shape) : "[...]";
  switch (value.kind) {
    case ValueKind::Tensor: return type + escape_controls(shape);
    case ValueKind::SparseTensor: return lathe::format("sparse_tensor({}{})", type, escape_controls(shape));
    case ValueKind::Sequence: return lathe::format("seq({})", value.element());
    case ValueKind::Optional: return lathe::format("optional({})", value.element());
    case ValueKind::Map: return lathe::format("map({}, {})", type, value.element());
    default: return "?";
  }
}

}  // namespace lathe
