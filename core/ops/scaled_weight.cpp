#include "ops/scaled_weight.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/lazy.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

constexpr size_t kBandBytes = 1 << 18;

// Platforms differ in the NaN that they make.
float product(float a, float b) {
  const float result = a * b;
  return std::isnan(result) ? std::numeric_limits<float>::quiet_NaN() : result;
}

// Hands on the floats that are written to it, scaled, in bands that stay in the cache.
class ScalingSink final : public Sink {
 public:
  ScalingSink(const WeightChannels& channels, std::span<const float> factors, uint64_t size, Sink& target)
      : channels_(channels),
        factors_(factors),
        target_(target),
        band_(Tensor::allocate(DataType::Float, {static_cast<int64_t>(std::min<uint64_t>(size, kBandBytes) / 4)})) {}

  void write(Bytes bytes) override {
    fill(bytes.size(), [&](uint64_t done, MutableBytes room) {
      std::ranges::copy(bytes.subspan(static_cast<size_t>(done), room.size()), room.begin());
    });
  }

  void copy(const Source& source, uint64_t offset, uint64_t size) override {
    fill(size, [&](uint64_t done, MutableBytes room) { source.read(offset + done, room); });
  }

  void flush() {
    for (auto rest = band_.mutable_values<float>().first(filled_ / sizeof(float)); !rest.empty();) {
      const size_t count = scale_run(rest);
      position_ += static_cast<int64_t>(count);
      rest = rest.subspan(count);
    }
    target_.write(band_.bytes().first(std::exchange(filled_, 0)));
  }

 private:
  template <class Read>
  void fill(uint64_t size, const Read& read) {
    const MutableBytes band = band_.mutable_bytes();
    for (uint64_t done = 0; done < size;) {
      if (filled_ == band.size()) flush();
      const auto count = static_cast<size_t>(std::min<uint64_t>(size - done, band.size() - filled_));
      read(done, band.subspan(filled_, count));
      filled_ += count;
      done += count;
    }
  }

  // Scales the first elements, as far as they have one factor or consecutive ones, and returns their number.
  size_t scale_run(std::span<float> elements) const {
    const int64_t row_size = channels_.columns * channels_.taps;
    const int64_t within = position_ % row_size;
    const float* factor = &factors_[channels_.channel(position_ / row_size, within / channels_.taps)];
    const int64_t run = channels_.are_rows || channels_.taps == 1 ? row_size : channels_.taps;
    const auto count = static_cast<size_t>(std::min<int64_t>(run - within % run, std::ssize(elements)));
    if (!channels_.are_rows && channels_.taps == 1) {
      for (size_t i = 0; i < count; ++i) elements[i] = product(elements[i], factor[i]);
    } else {
      const float shared = *factor;
      for (float& element : elements.first(count)) element = product(element, shared);
    }
    return count;
  }

  WeightChannels channels_;
  std::span<const float> factors_;
  Sink& target_;
  Tensor band_;
  size_t filled_ = 0;
  int64_t position_ = 0;
};

class MemorySink final : public Sink {
 public:
  explicit MemorySink(MutableBytes room) : room_(room) {}

  void write(Bytes bytes) override {
    std::ranges::copy(bytes, room_.begin());
    room_ = room_.subspan(bytes.size());
  }

 private:
  MutableBytes room_;
};

}  // namespace

Tensor scaled_weight(const Tensor& weight, const WeightChannels& channels, std::span<const double> factors) {
  const auto [groups, rows, columns, taps, are_rows] = channels;
  const Tensor narrowed =
      from_doubles(weight.dtype(), {groups, are_rows ? rows : 1, are_rows ? 1 : columns, 1}, factors);
  if (weight.dtype() != DataType::Float) {
    return fold("Mul", {weight.reshaped({groups, rows, columns, taps}), narrowed}).reshaped(weight.dims());
  }
  const auto stream = [=](Sink& target) {
    ScalingSink sink(channels, narrowed.values<float>(), weight.stored_size(), target);
    weight.write_to(sink);
    sink.flush();
  };
  const auto compute = [=] {
    Tensor result = Tensor::allocate(DataType::Float, weight.dims());
    MemorySink sink(result.mutable_bytes());
    stream(sink);
    return result;
  };
  // Each stage of a stream holds a band and a stretch of the stack.
  constexpr int kMaxSteps = 24;
  if (weight.count() <= kMaxEagerElements || weight.recipe_steps() >= kMaxSteps) return compute();
  return Tensor::from_recipe(DataType::Float, weight.dims(), {compute, stream, weight.recipe_steps() + 1});
}

}  // namespace lathe
