#include "kernels/doubles.h"

#include <algorithm>

#include "kernels/strided.h"
#include "support/error.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

template <class Update>
void update_per_channel(std::span<double> values, std::span<const double> per_channel, int64_t inner, Update update) {
  if (values.empty()) return;
  LATHE_ASSERT(inner > 0 && !per_channel.empty() && std::ssize(values) % (inner * std::ssize(per_channel)) == 0);
  for (auto value = values.begin(); value != values.end();) {
    for (const double operand : per_channel) {
      for (int64_t i = 0; i < inner; ++i) update(*value++, operand);
    }
  }
}

}  // namespace

Doubles zero_doubles(const Ints& dims) {
  const auto count = static_cast<uint64_t>(element_count(dims));
  if (count > Doubles().max_size()) fail("an array of {} is too large", dims);
  return Doubles(static_cast<size_t>(count));
}

Doubles spread_doubles(const Tensor& tensor, const Ints& dims) {
  const auto fits = [](int64_t size, int64_t target) { return size == 1 || size == target; };
  if (tensor.dims().size() > dims.size() ||
      !std::equal(tensor.dims().rbegin(), tensor.dims().rend(), dims.rbegin(), fits)) {
    fail("{} cannot be broadcast to {}", tensor, dims);
  }
  return to_doubles(broadcast_to(tensor, dims));
}

Doubles counted_doubles(const Tensor& tensor, int64_t count, std::string_view what) {
  if (tensor.count() != count) fail("{} is {}, but must have {} elements", what, tensor, count);
  return to_doubles(tensor);
}

void add_per_channel(std::span<double> values, std::span<const double> per_channel, int64_t inner) {
  update_per_channel(values, per_channel, inner, [](double& value, double term) { value += term; });
}

void multiply_per_channel(std::span<double> values, std::span<const double> per_channel, int64_t inner) {
  update_per_channel(values, per_channel, inner, [](double& value, double factor) { value *= factor; });
}

}  // namespace lathe
