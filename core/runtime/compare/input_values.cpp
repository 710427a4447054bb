#include "runtime/compare/input_values.h"

#include <algorithm>
#include <array>

#include "kernels/doubles.h"
#include "runtime/compare/input_ranges.h"
#include "runtime/compare/input_roles.h"
#include "runtime/fit.h"
#include "support/error.h"
#include "support/random.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

using Kind = InputRole::Kind;

// Past this, an input is not generated, whatever its declaration says.
constexpr int64_t kMaxElementsMade = int64_t{1} << 27;

// An image with a shorter side gets only uniform noise.
constexpr int64_t kMinPatternSide = 16;

Random make_random(const Value& input, size_t attempt) {
  return Random(mix(hash_bytes(bytes_of(input.name)), attempt));
}

class InputMaker {
 public:
  InputMaker(const Value& input, const InputSampling& sampling)
      : name_(input.name),
        role_(role_of(input)),
        attempt_(static_cast<size_t>(sampling.attempt)),
        distribution_(sampling.distribution),
        random_(make_random(input, attempt_)) {}

  Datum make(const Abstract& type) {
    switch (type.kind) {
      case ValueKind::Tensor: return tensor(type.dtype, any_dims(type.shape));
      case ValueKind::Optional: return attempt_ % 2 == 0 ? make(type.element()) : Datum();
      case ValueKind::Sequence: return sequence(type.element());
      case ValueKind::Map: return map(type);
      default: fail("cannot generate {}, whose type is {}", quote(name_), type);
    }
  }

  Tensor tensor(DataType type, Ints dims) {
    if (type == DataType::Undefined || is_complex(type) || checked_count(dims).value_or(INT64_MAX) > kMaxElementsMade)
      fail("cannot generate {}, which is {}{}", quote(name_), type, dims);
    if (type == DataType::String) return strings(std::move(dims));
    Doubles values = zero_doubles(dims);
    if (role_.kind == Kind::Mask && !role_.high) {
      fill_mask(values, dims.empty() ? 1 : dims.back());
    } else if (values.size() == 1 && selects_a_constant()) {
      values[0] = role_.compared_with[attempt_ % role_.compared_with.size()];
    } else if (type == DataType::Bool) {
      for (double& value : values)
        value = (values.size() == 1 && !is_random_sign() ? attempt_ % 2 == 0 : random_.one_in(2)) ? 1 : 0;
    } else if (is_float(type) && role_.kind == Kind::Data && !role_.low) {
      fill_reals(values, dims);
    } else {
      fill_whole(values, type);
    }
    return from_doubles(type, std::move(dims), values);
  }

 private:
  bool is_fallback() const { return distribution_ >= Distribution::Positive && distribution_ <= Distribution::Zeros; }
  bool is_random_sign() const { return distribution_ == Distribution::RandomSign; }

  // One turn is left for the branch that none of the constants selects.
  bool selects_a_constant() const {
    const size_t count = role_.compared_with.size();
    return count > 0 && !role_.high && (attempt_ != count || is_fallback());
  }

  Ints any_dims(const Shape& shape) const {
    if (!shape) return std::array<Ints, 5>{{{2, 3}, {3}, {2, 3, 4}, {1, 3, 8, 8}, {}}}[attempt_ % 5];
    Ints dims;
    for (const Dim& dim : *shape) dims.push_back(dim.is_constant() ? dim.value() : 2 + static_cast<int>(attempt_ % 3));
    return dims;
  }

  Datum sequence(const Abstract& element) {
    std::vector<Datum> items(3 - attempt_ % 2);
    for (Datum& item : items) item = make(element);
    return Datum::sequence(std::move(items));
  }

  Datum map(const Abstract& type) {
    const Tensor keys =
        type.dtype == DataType::String ? Tensor::from_strings({3}, {"a", "b", "c"}) : Tensor::list({0, 1, 2});
    return Datum::map(keys, tensor(type.element().dtype, {3}));
  }

  // Numerals, so that a Cast takes them too.
  Tensor strings(Ints dims) {
    std::vector<std::string> words(static_cast<size_t>(element_count(dims)));
    for (std::string& word : words) word = std::to_string(random_.between(0, 9));
    return Tensor::from_strings(std::move(dims), std::move(words));
  }

  // As padding makes them: each row is ones and then zeros, and none is all zeros.
  void fill_mask(Doubles& values, int64_t row) {
    int64_t ones = row;
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (i % row == 0 && !is_fallback() && (i > 0 || attempt_ > 0)) ones = random_.between((row + 1) / 2, row);
      values[static_cast<size_t>(i)] = i % row < ones ? 1 : 0;
    }
  }

  // A lone number is most often a threshold, a ratio or a temperature.
  void fill_reals(Doubles& values, const Ints& dims) {
    double low = -2, high = 2;
    if (is_random_sign()) {
      const int64_t sign = random_.between(-1, 1);
      if (sign > 0) low = 0;
      if (sign < 0) high = 0;
    } else if (is_fallback() || (values.size() == 1 && (attempt_ < 2 || distribution_ == Distribution::Large))) {
      low = 0.1;
      high = 0.9;
    } else if (distribution_ == Distribution::Large) {
      high = attempt_ < 3 ? 16 : 256;
      low = -high;
    } else if (attempt_ % 2 == 1 && fill_image_pattern(values, dims)) {
      return;
    }
    for (double& value : values) value = random_.uniform(low, high);
  }

  // A dark, textured rectangle on a light, flat background. A trained detector finds nothing in uniform noise, so that
  // its output is about 0 everywhere. Returns false if `dims` are not those of a large enough image.
  bool fill_image_pattern(Doubles& values, const Ints& dims) {
    const std::optional<size_t> channel_axis = find_channel_axis(dims);
    if (!channel_axis) return false;
    const bool is_channels_last = *channel_axis == dims.size() - 1;
    const size_t row_axis = is_channels_last ? *channel_axis - 2 : *channel_axis + 1;
    const int64_t channel_count = dims[*channel_axis], height = dims[row_axis], width = dims[row_axis + 1];
    if (std::min(height, width) < kMinPatternSide) return false;
    for (int64_t start = 0; start < std::ssize(values); start += channel_count * height * width) {
      const uint64_t texture_seed = random_.next();
      const int64_t top = random_.between(0, height / 2), left = random_.between(0, width / 4);
      for (int64_t channel = 0; channel < channel_count; ++channel) {
        const double background = random_.uniform(0.2, 1.9), foreground = random_.uniform(-1.9, -0.2);
        for (int64_t pixel = 0; pixel < height * width; ++pixel) {
          const int64_t y = pixel / width - top, x = pixel % width - left;
          const bool is_inside = y >= 0 && y < height / 3 && x >= 0 && x < width * 3 / 4;
          const bool is_dark = is_inside && mix(mix(texture_seed, y / 2), x / 2) % 5 < 2;
          const int64_t offset = is_channels_last ? pixel * channel_count + channel : channel * height * width + pixel;
          values[static_cast<size_t>(start + offset)] =
              (is_dark ? foreground : background) + random_.uniform(-0.1, 0.1);
        }
      }
    }
    return true;
  }

  Bounds usual_range(DataType type, bool is_lone) const {
    if (distribution_ == Distribution::Ones) return {1, 1};
    if (distribution_ == Distribution::Zeros) return {0, 0};
    if (role_.high && !is_fallback()) return {0, *role_.high};
    if (role_.kind == Kind::Data && is_lone && is_random_sign()) return {is_signed_integer(type) ? -4 : 0, 4};
    if (role_.kind == Kind::Setting || is_lone) return !is_fallback() ? Bounds{2, 4} : Bounds{1, 2};
    if (distribution_ == Distribution::Positive) return {0, 1};
    if (type == DataType::Uint8) return {0, 255};
    if (type == DataType::Int8) return {-127, 127};
    return {is_signed_integer(type) ? -9 : 0, 9};
  }

  void fill_whole(Doubles& values, DataType type) {
    Bounds range = usual_range(type, values.size() == 1);
    const int64_t lowest = role_.low.value_or(INT64_MIN);
    int64_t highest = role_.high.value_or(INT64_MAX);
    while (role_.high && highest > 0 && !holds_integers(type, 0, highest)) highest /= 2;
    range = {std::max(std::min(range.low, highest), lowest), std::max(std::min(range.high, highest), lowest)};
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<double>(random_.between(range.low, range.high));
      if (role_.kind == Kind::Axes) values[i] = static_cast<double>(i + (!is_fallback() ? attempt_ % 2 : 0));
      if (role_.kind == Kind::Shape) values[i] = i == attempt_ % values.size() ? -1 : 1;
    }
  }

  std::string name_;
  InputRole role_;
  size_t attempt_;
  Distribution distribution_;
  Random random_;
};

}  // namespace

Datum make_input(const Value& input, const std::optional<Ints>& dims, const InputSampling& sampling) {
  InputMaker maker(input, sampling);
  const Abstract type = declared_type(input);
  return dims ? Datum(maker.tensor(type.dtype, *dims)) : maker.make(type);
}

Tensor make_float_input(const Value& input, const Tensor& like, double low, double high) {
  Random random = make_random(input, 0);
  Doubles values = zero_doubles(like.dims());
  for (double& value : values) value = random.uniform(low, high);
  return from_doubles(like.dtype(), like.dims(), values);
}

Tensor make_wide_integer_input(const Value& input, const Tensor& like, int attempt) {
  Random random = make_random(input, static_cast<size_t>(attempt));
  const bool is_signed = is_signed_integer(like.dtype());
  const bool is_divisor = role_of(input).low.has_value();
  const int64_t max_bits = *bit_width(like.dtype()) - (is_signed ? 1 : 0);
  Ints values(static_cast<size_t>(like.count()));
  for (size_t i = 0; i < values.size(); ++i) {
    // Even a small tensor gets an element of the largest magnitude, of each sign in turn.
    const int64_t bits = i == 0 ? max_bits : random.between(is_divisor ? 1 : 0, max_bits);
    const uint64_t magnitude = bits == 0 ? 0 : (random.next() | uint64_t{1} << 63) >> (64 - bits);
    const bool is_negative = is_signed && (i == 0 ? attempt % 2 == 1 : random.one_in(2));
    values[i] = static_cast<int64_t>(is_negative ? -magnitude : magnitude);
  }
  return from_integers(like.dtype(), like.dims(), values);
}

Tensor vary_float_default(const Value& input) {
  Random random = make_random(input, 0);
  std::vector<double> values = to_doubles(input.initializer.loaded());
  const bool is_zero = std::ranges::all_of(values, [](double value) { return value == 0; });
  for (double& value : values) {
    const double factor = random.uniform(0.6, 0.9);
    value = is_zero ? factor : value * (values.size() == 1 || random.one_in(2) ? factor : 2 - factor);
  }
  return from_doubles(input.initializer.dtype(), input.initializer.dims(), values);
}

}  // namespace lathe
