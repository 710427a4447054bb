#include "runtime/rounding_noise.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/op.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

// Each output element of these is an input element, its negation or a constant.
constexpr auto kExactOps = std::to_array<std::string_view>({"Abs", "Clip", "GlobalMaxPool", "Max", "MaxPool", "Min",
                                                            "Neg", "ReduceMax", "ReduceMin", "Relu", "TopK", "Where"});

bool is_exact(const Node& node) {
  return !node.def || !node.subgraphs().empty() || !node.def->moves.empty() || node.def->only_reshapes ||
         std::ranges::contains(kExactOps, node.op_type);
}

// Uniform in [-1, 1). A linear congruential generator is several times as fast as `Random`.
float draw_unit(uint32_t& state) {
  state = state * 1664525U + 1013904223U;
  return static_cast<float>(static_cast<int32_t>(state)) * 0x1p-31F;
}

}  // namespace

void RoundingNoise::reset(const Perturbation& perturbation) {
  perturbation_ = perturbation;
  random_ = Random(perturbation.seed);
}

// The operands of a matmul are always perturbed, because that is what simulates the rounding of its terms. Elsewhere, a
// tensor of integers is a mask, a count or an index, which every runtime computes exactly.
RoundingNoise::Mode RoundingNoise::select_mode(const Value& value) {
  const auto is_matmul = [](const Use& use) { return use.node->def && use.node->def->precision == Precision::Gains; };
  if (std::ranges::any_of(value.uses(), is_matmul)) return Mode::Always;
  return value.producer() && is_exact(*value.producer()) ? Mode::Never : Mode::UnlessIntegers;
}

// For the 16-bit types this is one ULP, since their kernels accumulate in float32. For float32 and double it is 32
// ULPs, which covers the order of a long sum and Winograd's method.
double RoundingNoise::get_amplitude(DataType dtype) const {
  switch (perturbation_.rounding.get_compute_type(dtype)) {
    case DataType::Double: return perturbation_.gain * 0x1p-47;
    case DataType::Float: return perturbation_.gain * 0x1p-18;
    case DataType::Float16: return perturbation_.gain * 0x1p-10;
    case DataType::Bfloat16: return perturbation_.gain * 0x1p-7;
    default: return 0;
  }
}

// One error term is independent for each element. The other is constant within a channel, like the error of a rounded
// weight, which pooling does not average out.
template <class T>
void RoundingNoise::perturb_elements(std::span<T> elements, size_t channel_count, DataType dtype, Mode mode) {
  if (mode == Mode::UnlessIntegers && std::ranges::all_of(elements, [](T x) { return x == std::trunc(x); })) return;
  const auto amplitude = static_cast<T>(get_amplitude(dtype));
  const auto largest = static_cast<T>(float_format(dtype).largest);
  auto state = static_cast<uint32_t>(random_.next());
  std::vector<float> channel_errors(channel_count);
  for (float& error : channel_errors) error = draw_unit(state);
  for (size_t start = 0; start < elements.size(); start += channel_count) {
    for (size_t channel = 0; channel < channel_count; ++channel) {
      T& element = elements[start + channel];
      const T perturbed = element * (1 + amplitude * (draw_unit(state) + channel_errors[channel]));
      if (std::abs(perturbed) <= largest) element = perturbed;
    }
  }
}

void RoundingNoise::perturb_datum(const Value& value, Datum& datum) {
  const Tensor& tensor = datum.tensor;
  if (!tensor || tensor.count() == 0 || get_amplitude(tensor.dtype()) == 0) return;
  const Mode mode = select_mode(value);
  if (mode == Mode::Never) return;
  std::vector<double> elements = to_doubles(tensor);
  const auto channel_count = static_cast<size_t>(tensor.rank() > 0 ? tensor.dims().back() : 1);
  perturb_elements(std::span(elements), channel_count, tensor.dtype(), mode);
  datum = from_doubles(tensor.dtype(), tensor.dims(), elements);
}

plan::View RoundingNoise::perturb_view(const Value& value, DataType dtype, const plan::View& view,
                                       plan::Program& program) {
  const Mode mode = select_mode(value);
  if (mode == Mode::Never || get_amplitude(dtype) == 0 || view.is_constant()) return view;
  // Convolutions and matmuls leave their channels innermost in memory.
  const plan::Order order = view.order();
  const auto channel_count = static_cast<size_t>(order.empty() ? 1 : view.dims[order.back()]);
  const plan::View source = program.arrange(view, order);
  const plan::View result = plan::View::allocate(view.dims, order);
  program.add({source}, result, [=, this] {
    const std::span elements(result.data(), static_cast<size_t>(result.count()));
    std::copy_n(source.data(), elements.size(), elements.data());
    perturb_elements(elements, channel_count, dtype, mode);
  });
  return result;
}

}  // namespace lathe
