#include "tensor/lazy_cast.h"

#include <algorithm>

#include "tensor/convert.h"

namespace lathe {
namespace {

// Smaller results are computed at once, so that passes can compare them.
constexpr int64_t kLazyFrom = 4096;
constexpr int64_t kPieceElements = int64_t{1} << 16;

}  // namespace

void for_each_piece(const Tensor& tensor, const std::function<void(const Tensor&)>& visit) {
  const Tensor source = tensor.has_recipe() ? tensor.loaded() : tensor;
  for (int64_t done = 0; done < source.count(); done += kPieceElements) {
    Tensor piece = Tensor::allocate(source.dtype(), {std::min(kPieceElements, source.count() - done)});
    source.read_stored(stored_size(source.dtype(), done), piece.mutable_bytes());
    visit(piece);
  }
}

Tensor lazy_cast(const Tensor& tensor, DataType type) {
  const auto has_whole_bytes = [](DataType t) { return (is_float(t) || is_integer(t)) && bit_width(t) >= 8; };
  if (tensor.dtype() == type || tensor.count() <= kLazyFrom || !has_whole_bytes(tensor.dtype()) ||
      !has_whole_bytes(type)) {
    return cast(tensor, type);
  }
  const auto stream = [=](Sink& sink) {
    for_each_piece(tensor, [&](const Tensor& piece) { cast(piece, type).write_to(sink); });
  };
  return Tensor::from_recipe(
      type, tensor.dims(),
      {.compute = [=] { return cast(tensor, type); }, .stream = stream, .steps = tensor.recipe_steps() + 1});
}

}  // namespace lathe
