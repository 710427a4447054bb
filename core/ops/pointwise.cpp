#include "ops/pointwise.h"

#include <algorithm>
#include <numeric>

#include "kernels/strided.h"

namespace lathe {
namespace {

// The `count` elements of `input` once it is broadcast to `dims`.
Dims broadcast_elements(const Abstract& input, const Ints& dims, size_t count) {
  Dims result(count);
  const auto elements = input.elements();
  const auto own_dims = input.static_shape();
  if (!elements || !own_dims) return result;
  if (elements->size() == count) return *elements;
  if (elements->size() == 1) return Dims(count, elements->front());
  const Ints strides = broadcast_strides(*own_dims, std::ssize(dims));
  Ints index(dims.size());
  for (Dim& element : result) {
    element =
        (*elements)[static_cast<size_t>(std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0}))];
    next_index(index, dims);
  }
  return result;
}

}  // namespace

void follow_elements(Inference& call, ElementRule rule) {
  if (std::ranges::none_of(call.inputs, [](const Abstract* input) { return input && input->symbolic; })) return;
  Abstract& output = call.outputs[0];
  const auto dims = output.static_shape();
  const int64_t count = dims ? checked_count(*dims).value_or(0) : 0;
  if (count == 0 || count > kMaxElements) return;

  Dims results(static_cast<size_t>(count));
  std::vector<Dims> inputs(call.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = broadcast_elements(call.input(i), *dims, results.size());
  Dims operands(inputs.size());
  for (size_t position = 0; position < results.size(); ++position) {
    for (size_t i = 0; i < inputs.size(); ++i) operands[i] = inputs[i][position];
    results[position] = rule(call, operands);
  }
  output.set_elements(std::move(results));
}

Dim same_element(const Inference& /*call*/, Elements operands) { return operands[0]; }

Dim absolute(const Dim& x) { return maximum(x, -x); }

void run_binary(Evaluation& call, const BinaryFunction& function) {
  call.set_output(0, combine(call.input(0), call.input(1), call.output_dtype(0), call.output_dims(0), function));
}

}  // namespace lathe
