// What an attribute or the result of a node is in MindIR, where much more than a tensor can be a value.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/import/graph.h"

namespace lathe::mindir {

struct Frame;
struct FileGraph;

// Of a tuple, counting those of the tuples within it.
inline constexpr int64_t kMostElements = 1 << 16;

struct Item {
  enum class Kind : uint8_t {
    None,
    Monad,   // Orders effects, and has no contents.
    Number,  // One of Python's: a scalar that takes on the type of a tensor that it meets.
    Tensor,  // A tuple of numbers whose length is dynamic is a vector too.
    Text,
    Type,  // Of a tensor, or an element type.
    NumberType,
    Tuple,     // Or a list.
    Function,  // With its leading arguments as `elements`.
    Choice,    // The `elements` are a condition, what it picks if true, and what otherwise.
    Fork,      // A choice between another trip of a loop and its exit, which has not been followed.
    Repeat,    // The call by which a loop's `function` starts another trip, with `elements` as its arguments.
    Unusable,  // `text` says what it is.
  };

  Item(Kind kind = Kind::None) : kind(kind) {}              // NOLINT(google-explicit-constructor)
  Item(Value* value) : kind(Kind::Tensor), value(value) {}  // NOLINT(google-explicit-constructor)

  static Item number(Tensor scalar);
  static Item number(Value* scalar);
  static Item tuple(std::vector<Item> elements);
  static Item tuple_of(const Values& values);
  static Item unusable(std::string what);

  bool is_data() const { return kind == Kind::Number || kind == Kind::Tensor; }
  bool is_callable() const { return kind == Kind::Function || kind == Kind::Choice; }
  std::span<const Item> elements() const;
  // Throws an `Error` if they are too many, or nested too deep.
  void set_elements(std::vector<Item> elements);

  // These are for a number or a tensor, and throw an `Error` that says what else it is.
  Abstract abstract() const;
  DataType dtype() const;
  // As a value that `g` can read, cast to `as` unless that is `Undefined`.
  Value* in(ImportGraph& g, DataType as = DataType::Undefined) const;

  Kind kind;
  // A number or a tensor has one of these two.
  Tensor constant;
  Value* value = nullptr;
  std::string text;
  DataType type = DataType::Undefined;
  std::optional<Ints> sizes;  // Of a type. -1 is dynamic, and nothing is an unknown rank.
  const FileGraph* function = nullptr;
  const Frame* frame = nullptr;  // Where the function finds the values that it does not define.

 private:
  struct Elements;
  std::shared_ptr<const Elements> elements_;
};

// For messages: "a tuple".
std::string to_string(const Item& item);

// What is no tuple, from within any tuples, in order.
std::vector<const Item*> leaves(const Item& item);

}  // namespace lathe::mindir
