// One node of a MindIR graph, as the function that translates its op sees it.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "formats/mindir/file.h"

namespace lathe::mindir {

// Where an op's argument is. From MindSpore 2.3 on, more ops with each release take as trailing inputs what used to be
// attributes, so an argument can have both a position and a name. The input counts if there is one.
struct Argument {
  static constexpr int kNoPosition = -1;

  Argument(int position, const char* name = "") : position(position), name(name) {}  // NOLINT(google-explicit-*)
  Argument(const char* name) : name(name) {}                                         // NOLINT(google-explicit-*)

  int position = kNoPosition;
  const char* name;
};

enum class PadMode : uint8_t { Explicit, Same, Valid };

// An accessor throws an `Error` if the argument does not suit it, or is absent and has no fallback.
class Call {
 public:
  Call(ImportGraph& g, const Primitive& primitive, std::span<const Item> inputs, const Item& result_type)
      : g(g), inputs(inputs), primitive_(primitive), result_type_(result_type) {}

  const Item& item(Argument argument) const;
  bool has(Argument argument) const { return item(argument).kind != Item::Kind::None; }

  // A number or a tensor, cast to `type` if one is given.
  Value* tensor(Argument argument, DataType type = DataType::Undefined) const;
  // Null if the argument is absent.
  Value* optional_tensor(Argument argument, DataType type = DataType::Undefined) const;
  // The same as a scalar, from anything with one element.
  Value* scalar(Argument argument, DataType type) const;
  // A tuple of tensors.
  Values tensors(Argument argument) const;
  // An int64 vector, from a tuple, a tensor or one number, which may be computed.
  Value* vector(Argument argument) const;

  // These must be known before the model runs.
  int64_t integer(Argument argument, std::optional<int64_t> fallback = {}) const;
  bool flag(Argument argument, bool fallback = false) const { return integer(argument, fallback ? 1 : 0) != 0; }
  double number(Argument argument, std::optional<double> fallback = {}) const;
  // From one integer too. Nested tuples are flattened.
  Ints integers(Argument argument, std::optional<Ints> fallback = {}) const;
  // In lower case.
  std::string text(Argument argument, std::string_view fallback) const;
  DataType data_type(Argument argument, DataType fallback) const;
  PadMode pad_mode(Argument argument) const;
  bool is_channels_last(int position = Argument::kNoPosition) const;

  // The element type that the file gives for a result, if that is a tensor.
  DataType result_type(DataType fallback, size_t index = 0) const;

  [[noreturn]] void refuse(Argument argument, std::string_view what) const;

  ImportGraph& g;
  std::span<const Item> inputs;

 private:
  const Item& required(Argument argument) const;

  const Primitive& primitive_;
  const Item& result_type_;
};

}  // namespace lathe::mindir
