// Combining abstract values.
#include <algorithm>

#include "abstract/abstract.h"
#include "support/error.h"

namespace lathe {
namespace {

template <class T, class Combine>
std::vector<T> zip(const std::vector<T>& a, const std::vector<T>& b, Combine combine) {
  std::vector<T> result;
  result.reserve(a.size());
  for (size_t i = 0; i < a.size(); ++i) result.push_back(combine(a[i], b[i]));
  return result;
}

// Of two equal expressions, only one may be known as a size.
Dim join_dims(const Dim& a, const Dim& b) { return a != b ? Dim() : a.bounds().low <= b.bounds().low ? a : b; }
bool same_fact(const Dim& a, const Dim& b) { return a == b || (!a.is_known() && !b.is_known()); }

// Large constants count as equal only if they are one tensor: comparing them would read weights.
bool same_constant(const Tensor& a, const Tensor& b) {
  if (!a || !b) return !a && !b;
  return (a.count() <= kMaxElements || a.shares_elements_with(b)) && same_bits(a, b);
}

bool has_contents(const Abstract& value) { return value.constant || value.symbolic; }

// Anything is true of every element of a sequence or an optional that has none.
Abstract join_elements(const Abstract& a, const Abstract& b) {
  if ((a.length == 0) == (b.length == 0)) return join(a.element(), b.element());
  return a.length == 0 ? b.element() : a.element();
}

}  // namespace

Abstract join(const Abstract& a, const Abstract& b) {
  if (a.kind != b.kind) return {};
  Abstract result{.kind = a.kind, .dtype = a.dtype == b.dtype ? a.dtype : DataType::Undefined};
  if (a.shape && a.rank() == b.rank()) result.shape = zip(*a.shape, *b.shape, join_dims);
  if (same_constant(a.constant, b.constant)) result.constant = a.constant;
  if (!result.constant && has_contents(a) && has_contents(b) && result.static_shape()) {
    if (const auto elements = a.elements()) result.set_elements(zip(*elements, *b.elements(), join_dims));
  }
  if (a.inner) result.inner = std::make_shared<Abstract>(join_elements(a, b));
  result.length = join_dims(a.length, b.length);
  if (a.items && b.items && a.items->size() == b.items->size()) {
    result.items = std::make_shared<std::vector<Abstract>>(
        zip(*a.items, *b.items, [](const Abstract& x, const Abstract& y) { return join(x, y); }));
  }
  return result;
}

Abstract broaden(Abstract value) {
  value.constant = {};
  value.symbolic = nullptr;
  if (value.inner) value.inner = std::make_shared<Abstract>(broaden(*value.inner));
  if (value.items) {
    std::vector<Abstract> items = *value.items;
    for (Abstract& item : items) item = broaden(std::move(item));
    value.items = std::make_shared<std::vector<Abstract>>(std::move(items));
  }
  return value;
}

const Dim& better(const Dim& a, const Dim& b) {
  const auto grade = [](const Dim& d) { return d.is_constant() ? 3 : d.is_resolved() ? 2 : d.is_known() ? 1 : 0; };
  return grade(b) > grade(a) ? b : a;
}

Abstract refine(const Abstract& known, const Abstract& more) {
  if (known.kind == ValueKind::Unknown) return more;
  if (known.kind != more.kind || known.constant) return known;
  if (more.constant) return more;
  Abstract result = known;
  if (known.dtype == DataType::Undefined) result.dtype = more.dtype;
  if (!known.shape) {
    result.shape = more.shape;
  } else if (known.rank() == more.rank()) {
    result.shape = zip(*known.shape, *more.shape, better);
  }
  if (more.symbolic && same_shape(result.shape, more.shape)) {
    result.set_elements(zip(*result.elements(), *more.symbolic, better));
  }
  if (known.inner) result.inner = std::make_shared<Abstract>(refine(known.element(), more.element()));
  result.length = better(known.length, more.length);
  if (!known.items) result.items = more.items;
  return result;
}

bool same_facts(const Abstract& a, const Abstract& b) {
  const auto same_lists = [](const auto& x, const auto& y, auto same) {
    return x && y ? std::ranges::equal(*x, *y, same) : !x && !y;
  };
  return a.kind == b.kind && a.dtype == b.dtype && same_lists(a.shape, b.shape, same_fact) &&
         same_constant(a.constant, b.constant) && same_lists(a.symbolic, b.symbolic, same_fact) &&
         (!a.inner || same_facts(*a.inner, b.element())) && same_fact(a.length, b.length) &&
         same_lists(a.items, b.items, same_facts);
}

Abstract map_dims(Abstract value, const std::function<Dim(const Dim&)>& change) {
  if (value.shape) std::ranges::transform(*value.shape, value.shape->begin(), change);
  if (value.symbolic) {
    Dims elements = *value.symbolic;
    std::ranges::transform(elements, elements.begin(), change);
    value.set_elements(std::move(elements));
  }
  if (value.inner) {
    value.inner = std::make_shared<Abstract>(map_dims(*value.inner, change));
    value.length = change(value.length);
  }
  if (value.items) {
    std::vector<Abstract> items = *value.items;
    for (Abstract& item : items) item = map_dims(std::move(item), change);
    value.items = std::make_shared<std::vector<Abstract>>(std::move(items));
  }
  return value;
}

Shape broadcast(const Shape& a, const Shape& b) {
  if (!a || !b) return std::nullopt;
  const Dims& shorter = a->size() < b->size() ? *a : *b;
  Dims result = a->size() < b->size() ? *b : *a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    Dim& dim = result[result.size() - shorter.size() + i];
    const auto both = broadcast(dim, shorter[i]);
    if (!both) {
      throw Error(escape_controls(lathe::format("cannot broadcast {} with {}", *a, *b)),
                  escape_controls(lathe::format("{} and {} differ, and neither is 1", dim, shorter[i])));
    }
    dim = *both;
  }
  return result;
}

}  // namespace lathe
