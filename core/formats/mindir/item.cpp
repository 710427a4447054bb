#include "formats/mindir/item.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "tensor/lazy_cast.h"

namespace lathe::mindir {

struct Item::Elements {
  std::vector<Item> items;
  int64_t total = 0;
  int depth = 1;
};

namespace {

void require_data(const Item& item) {
  if (!item.is_data()) fail("it needs a tensor or a number, but has {}", item);
}

void gather_leaves(const Item& item, std::vector<const Item*>& found) {
  if (item.kind != Item::Kind::Tuple) return found.push_back(&item);
  for (const Item& element : item.elements()) gather_leaves(element, found);
}

}  // namespace

Item Item::number(Tensor scalar) {
  Item item(Kind::Number);
  item.constant = std::move(scalar);
  return item;
}

Item Item::number(Value* scalar) {
  Item item(Kind::Number);
  item.value = scalar;
  return item;
}

Item Item::tuple(std::vector<Item> elements) {
  Item item(Kind::Tuple);
  item.set_elements(std::move(elements));
  return item;
}

Item Item::tuple_of(const Values& values) { return tuple({values.begin(), values.end()}); }

Item Item::unusable(std::string what) {
  Item item(Kind::Unusable);
  item.text = std::move(what);
  return item;
}

std::span<const Item> Item::elements() const { return elements_ ? elements_->items : std::span<const Item>(); }

void Item::set_elements(std::vector<Item> elements) {
  Elements all{.items = std::move(elements)};
  for (const Item& item : all.items) {
    all.total += 1 + (item.elements_ ? item.elements_->total : 0);
    if (item.elements_) all.depth = std::max(all.depth, item.elements_->depth + 1);
  }
  if (all.depth > kMaxNesting) fail("tuples are nested more than {} deep", kMaxNesting);
  if (all.total > kMostElements) fail("a tuple has more than {} elements", kMostElements);
  elements_ = std::make_shared<const Elements>(std::move(all));
}

Abstract Item::abstract() const {
  require_data(*this);
  return value ? value->abstract : Abstract::of(constant);
}

DataType Item::dtype() const {
  require_data(*this);
  return value ? value->dtype() : constant.dtype();
}

Value* Item::in(ImportGraph& g, DataType as) const {
  if (dtype() == as) as = DataType::Undefined;
  if (!value) return g.constant(as == DataType::Undefined ? constant : lazy_cast(constant, as));
  if (!g.sees(*value)) fail("it reads a value from within a branch or a loop that has ended");
  return as == DataType::Undefined ? value : g.cast(value, as);
}

std::string to_string(const Item& item) {
  switch (item.kind) {
    case Item::Kind::None: return "nothing";
    case Item::Kind::Monad: return "a monad";
    case Item::Kind::Number: return "a number";
    case Item::Kind::Tensor: return "a tensor";
    case Item::Kind::Text: return lathe::format("the text {}", quote(item.text));
    case Item::Kind::Type:
    case Item::Kind::NumberType: return "a type";
    case Item::Kind::Tuple: return lathe::format("a tuple of {}", item.elements().size());
    case Item::Kind::Function:
    case Item::Kind::Choice: return "a function";
    case Item::Kind::Fork:
    case Item::Kind::Repeat: return "the result of a function that calls itself";
    case Item::Kind::Unusable: break;
  }
  return lathe::format("{}, which cannot be converted", item.text);
}

std::vector<const Item*> leaves(const Item& item) {
  std::vector<const Item*> found;
  gather_leaves(item, found);
  return found;
}

}  // namespace lathe::mindir
