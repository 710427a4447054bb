#include "draw/statistics.h"

#include <algorithm>
#include <cmath>

#include "tensor/convert.h"

namespace lathe::draw {
namespace {

// A multiple of 3 bytes, so that no 6-bit element spans two chunks.
constexpr size_t kChunkBytes = 3 << 14;
constexpr uint64_t kSampleSize = 1 << 16;
constexpr size_t kBins = 40;

class Tally final : public Sink {
 public:
  // An odd stride does not keep to the same columns of a matrix.
  explicit Tally(const Tensor& tensor)
      : tensor_(tensor), stride_(static_cast<uint64_t>(tensor.count()) / kSampleSize | 1) {}

  void write(Bytes bytes) override {
    while (!bytes.empty()) {
      const Bytes part = bytes.first(std::min(bytes.size(), kChunkBytes - chunk_.size()));
      chunk_.append(text_of(part));
      bytes = bytes.subspan(part.size());
      if (chunk_.size() == kChunkBytes) count_chunk();
    }
  }

  Statistics finish() {
    count_chunk();
    const auto finite = static_cast<double>(found_.count - found_.non_finite);
    if (finite == 0) return found_;
    const double offset = sum_ / finite;
    found_.mean = origin_ + offset;
    found_.deviation = std::sqrt(std::max(squares_ / finite - offset * offset, 0.0));
    // Halved, the range of any doubles is finite.
    const double range = found_.max / 2 - found_.min / 2;
    found_.histogram.resize(range > 0 ? kBins : 1);
    for (const double value : sample_) {
      const double place = range > 0 ? (value / 2 - found_.min / 2) / range : 0;
      ++found_.histogram[std::min(static_cast<size_t>(place * kBins), kBins - 1)];
    }
    return found_;
  }

 private:
  void count_chunk() {
    // The last byte of a packed type may be part full.
    const int64_t count = std::min(std::ssize(chunk_) * int64_t{8} / bit_width(tensor_.dtype()).value_or(8),
                                   tensor_.count() - static_cast<int64_t>(found_.count));
    for (const double value : to_doubles(Tensor::from_stored(tensor_.dtype(), {count}, bytes_of(chunk_)))) add(value);
    chunk_.clear();
  }

  void add(double value) {
    ++found_.count;
    if (!std::isfinite(value)) {
      ++found_.non_finite;
      return;
    }
    if (sample_.empty()) origin_ = found_.min = found_.max = value;
    if (until_sample_-- == 0) {
      sample_.push_back(value);
      until_sample_ = stride_ - 1;
    }
    found_.zeros += value == 0;
    found_.min = std::min(found_.min, value);
    found_.max = std::max(found_.max, value);
    sum_ += value - origin_;
    squares_ += (value - origin_) * (value - origin_);
  }

  const Tensor& tensor_;
  uint64_t stride_;
  uint64_t until_sample_ = 0;
  std::string chunk_;
  Statistics found_;
  // Sums are taken from the first element, so that a large mean does not drown a small deviation.
  double origin_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  std::vector<double> sample_;
};

}  // namespace

std::optional<Statistics> statistics_of(const Tensor& tensor) {
  if (tensor.dtype() == DataType::String || is_complex(tensor.dtype())) return std::nullopt;
  Tally tally(tensor);
  tensor.write_to(tally);
  return tally.finish();
}

}  // namespace lathe::draw
