#include "formats/mindir/call.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.h"

namespace lathe::mindir {
namespace {

// MindSpore's own numbers for element types, as they are when a type is an input.
constexpr int64_t kFirstTypeId = 30;
constexpr auto kTypesById = std::to_array<DataType>(
    {DataType::Bool, DataType::Undefined, DataType::Int8, DataType::Int16, DataType::Int32, DataType::Int64,
     DataType::Undefined, DataType::Uint8, DataType::Uint16, DataType::Uint32, DataType::Uint64, DataType::Undefined,
     DataType::Float16, DataType::Float, DataType::Double, DataType::Bfloat16});

std::optional<Ints> constant_integers(const Item& item) {
  Ints all;
  for (const Item* leaf : leaves(item)) {
    if (!leaf->is_data()) return std::nullopt;
    const Abstract known = leaf->abstract();
    if (known.constant.count() > kMostElements) return std::nullopt;
    const auto some = known.integers();
    if (!some) return std::nullopt;
    all.insert(all.end(), some->begin(), some->end());
    if (std::ssize(all) > kMostElements) return std::nullopt;
  }
  return all;
}

}  // namespace

const Item& Call::item(Argument argument) const {
  static const Item kAbsent;
  if (argument.position >= 0 && argument.position < std::ssize(inputs)) {
    // An op with effects has a monad after its last argument.
    const Item& input = inputs[static_cast<size_t>(argument.position)];
    if (input.kind != Item::Kind::Monad) return input;
  }
  for (const Named& attribute : primitive_.attributes) {
    if (*argument.name != '\0' && attribute.name == argument.name) return attribute.item;
  }
  return kAbsent;
}

const Item& Call::required(Argument argument) const {
  if (!has(argument)) refuse(argument, "is missing");
  return item(argument);
}

Value* Call::tensor(Argument argument, DataType type) const { return required(argument).in(g, type); }

Value* Call::optional_tensor(Argument argument, DataType type) const {
  return has(argument) ? tensor(argument, type) : nullptr;
}

Value* Call::scalar(Argument argument, DataType type) const {
  Value* value = tensor(argument, type);
  return value->abstract.rank() == 0 ? value : g.reshape(value, Ints{});
}

Values Call::tensors(Argument argument) const {
  const Item& tuple = required(argument);
  if (tuple.elements().empty()) refuse(argument, lathe::format("must be a tuple of tensors, but is {}", tuple));
  Values values;
  for (const Item& element : tuple.elements()) values.push_back(element.in(g));
  return values;
}

Value* Call::vector(Argument argument) const {
  const Item& given = required(argument);
  if (const auto known = constant_integers(given)) return g.list(*known);
  Values parts;
  for (const Item* leaf : leaves(given)) {
    Value* part = leaf->in(g, DataType::Int64);
    const auto rank = part->abstract.rank();
    parts.push_back(rank == 1 ? part : rank == 0 ? g.unsqueeze(part, {0}) : g.reshape(part, Ints{-1}));
  }
  return parts.size() == 1 ? parts[0] : g.concat(std::move(parts), 0);
}

int64_t Call::integer(Argument argument, std::optional<int64_t> fallback) const {
  if (fallback && !has(argument)) return *fallback;
  const Ints found = integers(argument);
  if (found.size() != 1) refuse(argument, lathe::format("must be one integer, but is {}", found));
  return found[0];
}

double Call::number(Argument argument, std::optional<double> fallback) const {
  if (fallback && !has(argument)) return *fallback;
  const auto known = required(argument).abstract().number();
  if (!known) refuse(argument, "must be a number that is known before the model runs");
  return *known;
}

Ints Call::integers(Argument argument, std::optional<Ints> fallback) const {
  if (fallback && !has(argument)) return *fallback;
  const auto known = constant_integers(required(argument));
  if (!known) refuse(argument, "must hold integers that are known before the model runs");
  return *known;
}

std::string Call::text(Argument argument, std::string_view fallback) const {
  if (!has(argument)) return std::string(fallback);
  if (item(argument).kind != Item::Kind::Text) refuse(argument, "must be text");
  return lower_case(item(argument).text);
}

DataType Call::data_type(Argument argument, DataType fallback) const {
  DataType type = has(argument) ? item(argument).type : fallback;
  if (item(argument).is_data()) {
    const int64_t id = integer(argument);
    if (id >= kFirstTypeId && id < kFirstTypeId + std::ssize(kTypesById)) {
      type = kTypesById[static_cast<size_t>(id - kFirstTypeId)];
    }
  }
  if (type == DataType::Undefined) refuse(argument, "names no supported element type");
  return type;
}

PadMode Call::pad_mode(Argument argument) const {
  // In the order of MindSpore's numbers for them, and of `PadMode`.
  constexpr auto kNames = std::to_array<std::string_view>({"pad", "same", "valid"});
  const bool is_number = item(argument).is_data();
  if (!is_number && text(argument, "") == "calculated") return PadMode::Explicit;
  const int64_t mode =
      is_number ? integer(argument) : std::ranges::find(kNames, text(argument, "valid")) - kNames.begin();
  if (mode < 0 || mode >= std::ssize(kNames)) refuse(argument, "must be pad, same or valid");
  return static_cast<PadMode>(mode);
}

bool Call::is_channels_last(int position) const {
  const Argument layout(position, has("format") ? "format" : "data_format");
  if (item(layout).is_data()) {
    constexpr int64_t kNchw = 0, kNhwc = 1, kNcdhw = 14;
    const int64_t number = integer(layout);
    if (number == kNchw || number == kNhwc || number == kNcdhw) return number == kNhwc;
  } else {
    const std::string name = text(layout, "nchw");
    if (name == "nchw" || name == "ncdhw" || name == "nhwc") return name == "nhwc";
  }
  refuse(layout, "must be NCHW, NCDHW or NHWC");
}

DataType Call::result_type(DataType fallback, size_t index) const {
  const auto types = leaves(result_type_);
  const bool is_given =
      index < types.size() && types[index]->kind == Item::Kind::Type && types[index]->type != DataType::Undefined;
  return is_given ? types[index]->type : fallback;
}

void Call::refuse(Argument argument, std::string_view what) const {
  if (*argument.name != '\0') fail("its argument {} {}", argument.name, what);
  fail("its input {} {}", argument.position, what);
}

}  // namespace lathe::mindir
