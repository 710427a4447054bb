// Signal processing: Fourier transforms, windows and mel filters. A last axis of 2 holds complex numbers.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/fourier.h"
#include "kernels/portable_math.h"
#include "ops/common.h"
#include "ops/operands.h"
#include "ops/scratch.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

double number_input(const Evaluation& call, size_t i) {
  if (call.input(i).count() != 1) fail("input {} must hold one number", i);
  return to_doubles(call.input(i))[0];
}

int64_t integer_input(const Evaluation& call, size_t i) {
  if (call.input(i).count() != 1) fail("input {} must hold one integer", i);
  return to_integers(call.input(i))[0];
}

int64_t positive_input(const Evaluation& call, size_t i) {
  const int64_t value = integer_input(call, i);
  if (value < 1) fail("input {} must be positive", i);
  return value;
}

Dim unique_bins(const Dim& length) { return floor_div(length, 2) + 1; }

// A tensor of real or complex samples.
class Samples {
 public:
  explicit Samples(const Tensor& tensor) : values_(to_doubles(tensor)), is_complex_(tensor.dims().back() == 2) {
    if (!is_complex_ && tensor.dims().back() != 1) fail("the last axis of {} must have 1 or 2 elements", tensor);
  }

  bool is_complex() const { return is_complex_; }
  Complex operator[](int64_t i) const {
    return is_complex_ ? Complex{values_[2 * i], values_[2 * i + 1]} : Complex{values_[i]};
  }

 private:
  std::vector<double> values_;
  bool is_complex_;
};

constexpr int kDftAxisAsInput = 20;

int64_t dft_axis(int64_t given, int64_t rank) {
  const int64_t axis = normalize_axis(given, rank);
  if (axis == rank - 1) fail("the last axis holds the parts of complex numbers, and cannot be transformed");
  return axis;
}

int64_t default_dft_axis(const Operation& op) { return op.opset < kDftAxisAsInput ? op.integer("axis") : -2; }
bool has_real_result(const Operation& op) { return op.flag("onesided") && op.flag("inverse"); }

void infer_dft(Inference& call) {
  if (!call.input(0).shape) return;
  Dims dims = *call.input(0).shape;
  if (dims.size() < 2) fail("the signal is {}, but must have at least 2 axes", call.input(0));
  const Dim given_axis = call.has_input(2) ? only_element(call.input(2)) : default_dft_axis(call.op);
  if (given_axis.is_constant()) {
    Dim& size = dims[dft_axis(given_axis.value(), std::ssize(dims))];
    if (call.has_input(1)) {
      size = only_element(call.input(1));
    } else if (has_real_result(call.op)) {
      size = 2 * (size - 1);
    }
    if (call.op.flag("onesided") && !call.op.flag("inverse")) size = unique_bins(size);
  } else if (call.has_input(1) || call.op.flag("onesided")) {
    std::ranges::fill(dims, Dim());
  }
  dims.back() = has_real_result(call.op) ? 1 : 2;
  call.set_shape(0, std::move(dims));
}

void run_dft(Evaluation& call) {
  const Tensor& input = call.input(0);
  const Samples samples(input);
  const bool is_inverse = call.op.flag("inverse"), is_real = has_real_result(call.op);
  if (call.op.flag("onesided") && samples.is_complex() != is_inverse) {
    fail("a one-sided transform takes real input, and its inverse complex input");
  }
  const Ints dims = call.output_dims(0);
  std::vector<double> result = zeros_for_output(call);
  if (result.empty()) return call.set_doubles(0, result);
  const int64_t axis = dft_axis(call.has_input(2) ? integer_input(call, 2) : default_dft_axis(call.op), input.rank());
  const int64_t given = input.dim(axis), kept = dims[axis];
  const int64_t length = call.has_input(1) ? positive_input(call, 1) : is_real ? kept : given;
  if (length == 0) fail("the signal is empty");
  const int64_t inner = element_count(std::span(dims).subspan(axis + 1)) / dims.back();
  const int64_t lanes = std::ssize(result) / kept / dims.back();
  const int64_t used = std::min(given, is_real ? length / 2 + 1 : length);
  std::vector<Complex> lane(vector_length<Complex>(length));
  const Fourier fourier(lane.size());
  for (int64_t i = 0; i < lanes; ++i) {
    const int64_t outer = i / inner, offset = i % inner;
    std::ranges::fill(lane, Complex());
    for (int64_t k = 0; k < used; ++k) {
      lane[k] = samples[(outer * given + k) * inner + offset];
      if (is_real && k > 0) lane[length - k] = conjugate(lane[k]);
    }
    is_inverse ? fourier.inverse(lane) : fourier.forward(lane);
    for (int64_t k = 0; k < kept; ++k) {
      const int64_t place = ((outer * kept + k) * inner + offset) * dims.back();
      result[place] = lane[k].real;
      if (!is_real) result[place + 1] = lane[k].imaginary;
    }
  }
  call.set_doubles(0, result);
}

// ONNX Runtime also takes a real signal without its last axis.
void infer_stft(Inference& call) {
  const Abstract& signal = call.input(0);
  Dim length = call.has_input(3) ? only_element(call.input(3)) : Dim();
  if (call.has_input(2)) length = better(length, call.input(2).dim(0));
  const Dim spare = signal.dim(1) - length;
  // Runtimes differ where not even one frame fits.
  const Dim frames = always_at_most(spare, -1) ? Dim() : floor_div(spare, only_element(call.input(1))) + 1;
  call.set_shape(0, Dims{signal.dim(0), frames, call.op.flag("onesided") ? unique_bins(length) : length, 2});
}

void run_stft(Evaluation& call) {
  const Tensor& input = call.input(0);
  if (input.rank() > 3) fail("the signal is {}, but must have 3 axes", input);
  const Samples samples(input.rank() == 2 ? input.reshaped({input.dim(0), input.dim(1), 1}) : input);
  const int64_t step = positive_input(call, 1);
  const Ints dims = call.output_dims(0);
  const int64_t length = call.has_input(3) ? positive_input(call, 3) : call.input(2).dim(0);
  if (length == 0 || (call.has_input(2) && call.input(2).count() != length)) {
    fail("the window must have a weight for each sample of a frame");
  }
  std::vector<double> result = zeros_for_output(call);
  if (result.empty()) return call.set_doubles(0, result);
  std::vector<Complex> frame(vector_length<Complex>(length));
  const std::vector<double> window = call.has_input(2) ? to_doubles(call.input(2)) : std::vector(frame.size(), 1.0);
  const Fourier fourier(frame.size());
  auto out = result.begin();
  for (int64_t i = 0; i < dims[0] * dims[1]; ++i) {
    const int64_t start = i / dims[1] * input.dim(1) + i % dims[1] * step;
    for (int64_t k = 0; k < length; ++k) {
      const Complex sample = samples[start + k];
      frame[k] = {sample.real * window[k], sample.imaginary * window[k]};
    }
    fourier.forward(frame);
    for (int64_t k = 0; k < dims[2]; ++k) {
      *out++ = frame[k].real;
      *out++ = frame[k].imaginary;
    }
  }
  call.set_doubles(0, result);
}

void set_generated(Inference& call, Dims dims) {
  call.set_output(0, Abstract::tensor(call.op.data_type("output_datatype", DataType::Float), std::move(dims)));
}

void infer_window(Inference& call) { set_generated(call, {only_element(call.input(0))}); }

void run_cosine_window(Evaluation& call, double constant, double first, double second) {
  std::vector<double> window = zeros_for_output(call);
  const double period = static_cast<double>(window.size()) - (call.op.flag("periodic") ? 0 : 1);
  for (size_t i = 0; i < window.size(); ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    window[i] = constant - first * math::cos(angle) + second * math::cos(2 * angle);
  }
  call.set_doubles(0, window);
}

void infer_mel_weights(Inference& call) {
  set_generated(call, {unique_bins(only_element(call.input(1))), only_element(call.input(0))});
}

// The spectrogram bins on which the triangles start, peak and end, evenly spaced in mel.
Ints mel_corners(const Evaluation& call, int64_t count, int64_t bins) {
  constexpr double kCornerHertz = 700;
  const double bins_per_hertz = (number_input(call, 1) + 1) / static_cast<double>(positive_input(call, 2));
  // The constant factor of the mel scale cancels out.
  const double low = math::log1p(number_input(call, 3) / kCornerHertz);
  const double step = (math::log1p(number_input(call, 4) / kCornerHertz) - low) / static_cast<double>(count);
  Ints corners;
  for (int64_t i = 0; i < count; ++i) {
    const double bin = std::floor(kCornerHertz * math::expm1(low + static_cast<double>(i) * step) * bins_per_hertz);
    if (!(step >= 0 && bin >= 0 && bin < static_cast<double>(bins)))
      fail("the edges must rise from 0 to at most half the sample rate");
    corners.push_back(static_cast<int64_t>(bin));
  }
  return corners;
}

void run_mel_weights(Evaluation& call) {
  const Ints dims = call.output_dims(0);
  std::vector<double> weights = zeros_for_output(call);
  const int64_t bands = dims[1];
  const Ints corners = mel_corners(call, bands + 2, dims[0]);
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t left = corners[band], peak = corners[band + 1], right = corners[band + 2];
    for (int64_t bin = left; bin < right; ++bin) {
      const int64_t foot = bin < peak ? left : right;
      weights[bin * bands + band] =
          static_cast<double>(std::abs(bin - foot)) / static_cast<double>(std::abs(peak - foot));
    }
    weights[peak * bands + band] = 1;
  }
  call.set_doubles(0, weights);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "DFT", .infer = infer_dft, .kernel = run_dft, .precision = Precision::Sensitive},
    {.name = "STFT", .infer = infer_stft, .kernel = run_stft, .precision = Precision::Sensitive},
    {.name = "HannWindow",
     .infer = infer_window,
     .kernel = [](Evaluation& call) { run_cosine_window(call, 0.5, 0.5, 0); }},
    {.name = "HammingWindow",
     .infer = infer_window,
     .kernel = [](Evaluation& call) { run_cosine_window(call, 25.0 / 46, 21.0 / 46, 0); }},
    {.name = "HammingWindow",
     .since = 29,
     .infer = infer_window,
     .kernel = [](Evaluation& call) { run_cosine_window(call, call.op.number("alpha"), call.op.number("beta"), 0); }},
    {.name = "BlackmanWindow",
     .infer = infer_window,
     .kernel = [](Evaluation& call) { run_cosine_window(call, 0.42, 0.5, 0.08); }},
    {.name = "MelWeightMatrix",
     .infer = infer_mel_weights,
     .kernel = run_mel_weights,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily signal_ops() { return kOps; }

}  // namespace lathe
