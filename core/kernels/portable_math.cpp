// Each function reduces its argument to a short interval and sums a series there.
#include "kernels/portable_math.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

namespace lathe::math {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// Past this, 1 is lost beside the square.
constexpr double kLarge = 0x1p28;

// The unevaluated sum of two doubles, for steps that need more than 53 bits.
struct Wide {
  double high = 0;
  double low = 0;
};

// `high` has 40 bits, so that its product with an exponent is exact.
constexpr Wide kLn2{0.6931471805592082, 7.371002565167799e-13};
constexpr Wide kHalfPi{1.5707963267948966, 6.123233995736766e-17};
constexpr Wide kTwoThirds{0.6666666666666666, 3.700743415417188e-17};

Wide exact_sum(double a, double b) {
  const double sum = a + b;
  const double part_of_b = sum - a;
  return {sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

Wide halves(double x) {
  const double scaled = x * (0x1p27 + 1);
  const double high = scaled - (scaled - x);
  return {high, x - high};
}

Wide exact_product(double a, double b) {
  const Wide x = halves(a), y = halves(b);
  const double product = a * b;
  return {product, ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low};
}

Wide operator+(Wide a, Wide b) {
  const Wide sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

Wide operator*(Wide a, Wide b) {
  const Wide product = exact_product(a.high, b.high);
  return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

Wide quotient(double a, Wide b) {
  const double first = a / b.high;
  const Wide back = exact_product(first, b.high);
  return exact_sum(first, (((a - back.high) - back.low) - first * b.low) / b.high);
}

// The coefficients are in rising order. Even and odd ones are summed apart, which halves the chain of dependencies.
template <size_t N>
double polynomial(double x, const std::array<double, N>& coefficients) {
  static_assert(N % 2 == 0);
  const double square = x * x;
  double even = coefficients[N - 2], odd = coefficients[N - 1];
  for (size_t i = N - 2; i > 0; i -= 2) {
    even = even * square + coefficients[i - 2];
    odd = odd * square + coefficients[i - 1];
  }
  return even + odd * x;
}

template <size_t N>
constexpr std::array<double, N> series(double (*term)(int)) {
  std::array<double, N> coefficients{};
  for (size_t i = 0; i < N; ++i) coefficients[i] = term(static_cast<int>(i));
  return coefficients;
}

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// Taylor series without their leading terms, which the callers add last to keep rounding errors small.
constexpr auto kExpTail = series<12>([](int i) { return 1 / factorial(i + 2); });
constexpr auto kSinTail = series<8>([](int i) { return 1 / factorial(2 * i + 3); });
constexpr auto kCosTail = series<8>([](int i) { return 1 / factorial(2 * i + 4); });
constexpr auto kAtanhTail = series<10>([](int i) { return 1.0 / (2 * i + 3); });
constexpr auto kAtanhFarTail = series<12>([](int i) { return 1.0 / (2 * i + 5); });
constexpr auto kErfTail = series<18>([](int i) { return 1 / (factorial(i + 1) * (2 * i + 3)); });

double nearest_integer(double x) { return (x + 0x1.8p52) - 0x1.8p52; }

double times_power_of_two(double x, int exponent) {
  if (exponent < -1022 || exponent > 1023) return std::ldexp(x, exponent);
  return x * std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// `fraction * 2^exponent`, with the fraction between the square roots of 1/2 and 2.
struct Scaled {
  double fraction;
  int exponent;
};

Scaled split_exponent(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return fraction < std::numbers::sqrt2 / 2 ? Scaled{2 * fraction, exponent - 1} : Scaled{fraction, exponent};
}

// `e^x` as `(1 + head + tail) * 2^exponent`.
struct Exponential {
  double head;
  double tail;
  int exponent;
};

Exponential reduce_exponential(Wide x) {
  const double steps = nearest_integer(x.high * std::numbers::log2e);
  const Wide rest = exact_sum(x.high - steps * kLn2.high, x.low - steps * kLn2.low);
  const double r = rest.high;
  return {r, r * r * polynomial(r, kExpTail) + rest.low * (1 + r), static_cast<int>(steps)};
}

double wide_exp(Wide x) {
  if (std::isnan(x.high)) return kNaN;
  if (x.high > 710) return kInfinity;
  if (x.high < -746) return 0;
  const Exponential parts = reduce_exponential(x);
  const Wide sum = exact_sum(1, parts.head);
  return times_power_of_two(sum.high + (sum.low + parts.tail), parts.exponent);
}

// To about 64 bits, by log(f) = 2 atanh((f - 1) / (f + 1)).
Wide wide_log(double x) {
  const auto [fraction, exponent] = split_exponent(x);
  const Wide s = quotient(fraction - 1, exact_sum(fraction, 1));
  const Wide square = s * s, cube = square * s;
  const double tail = 2 * cube.high * square.high * polynomial(square.high, kAtanhFarTail);
  return exact_sum(exponent * kLn2.high, exponent * kLn2.low) +
         (Wide{2 * s.high, 2 * s.low} + (cube * kTwoThirds + Wide{tail}));
}

// For a finite `x` above 0, and a power small enough that the fraction's stays far from overflow.
double integer_power(double x, int power) {
  const auto [fraction, exponent] = split_exponent(x);
  Wide result{1}, factor{fraction};
  for (int rest = power < 0 ? -power : power; rest > 0; rest /= 2) {
    if (rest % 2 == 1) result = result * factor;
    if (rest > 1) factor = factor * factor;
  }
  return times_power_of_two(power < 0 ? quotient(1, result).high : result.high, exponent * power);
}

double power_of_magnitude(double x, double y) {
  if (x == 1) return 1;
  if (x == 0 || x == kInfinity || std::abs(y) > 0x1p64) return (x > 1) == (y > 0) ? kInfinity : 0;
  if (y == 0.5) return std::sqrt(x);
  if (std::abs(y) <= 1100 && y == std::floor(y)) return integer_power(x, static_cast<int>(y));
  return wide_exp(wide_log(x) * Wide{y});
}

// `quadrant * pi/2 + rest`, modulo 2 pi, with the rest within pi/4 of 0.
struct Angle {
  unsigned quadrant;
  Wide rest;
};

// The 64 bits of 2/pi that follow the first `skipped` after the point, which may be as low as -64.
uint64_t bits_of_two_over_pi(int skipped) {
  static constexpr std::array<uint64_t, 20> kWords{
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
      0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
      0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  const auto word = static_cast<size_t>(skipped + 64) / 64;
  const int shift = (skipped + 64) % 64;
  return shift == 0 ? kWords[word] : kWords[word] << shift | kWords[word + 1] >> (64 - shift);
}

// Multiplies by 2/pi in integers, leaving out the bits that only add whole turns (Payne and Hanek).
Angle reduce_large_angle(double x) {
  using Uint128 = unsigned __int128;
  int exponent = 0;
  const auto mantissa = static_cast<Uint128>(static_cast<uint64_t>(std::frexp(x, &exponent) * 0x1p53));
  const int skipped = exponent - 55;
  const Uint128 turns = (mantissa * bits_of_two_over_pi(skipped) << 64) + mantissa * bits_of_two_over_pi(skipped + 64) +
                        (mantissa * bits_of_two_over_pi(skipped + 128) >> 64);
  const Uint128 fraction = turns << 2;
  const bool rounds_up = fraction >> 127 != 0;
  const Uint128 distance = rounds_up ? -fraction : fraction;
  Wide quarters;
  for (int shift = 0; shift < 128; shift += 32) {
    quarters = quarters + Wide{times_power_of_two(static_cast<uint32_t>(distance >> shift), shift - 128)};
  }
  return {static_cast<unsigned>(turns >> 126) + (rounds_up ? 1 : 0), quarters * kHalfPi * Wide{rounds_up ? -1.0 : 1.0}};
}

// For a finite `x` that is not negative.
Angle reduce_angle(double x) {
  if (x <= std::numbers::pi / 4) return {0, {x}};
  if (x >= 0x1p20) return reduce_large_angle(x);
  // All but the last have 33 bits, so their products with `steps` are exact.
  static constexpr std::array kHalfPiParts{1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21,
                                           8.4784276603689e-32};
  const double steps = nearest_integer(x * (2 * std::numbers::inv_pi));
  return {static_cast<unsigned>(steps), exact_sum(x - steps * kHalfPiParts[0], -steps * kHalfPiParts[1]) +
                                            Wide{-steps * kHalfPiParts[2], -steps * kHalfPiParts[3]}};
}

double sine(unsigned quadrant, Wide rest) {
  const double r = rest.high, square = r * r;
  const double value = quadrant % 2 == 0
                           ? r + (rest.low - r * square * polynomial(-square, kSinTail))
                           : 1 - (square / 2 - (square * square * polynomial(-square, kCosTail) - r * rest.low));
  return quadrant % 4 < 2 ? value : -value;
}

// For `x` in [0, 1].
double small_atan(double x) {
  static constexpr std::array kAtanOfEighths{0.0,
                                             0.12435499454676144,
                                             0.24497866312686414,
                                             0.35877067027057225,
                                             0.4636476090008061,
                                             0.5585993153435624,
                                             0.6435011087932844,
                                             0.7188299996216245,
                                             0.7853981633974483};
  const auto eighths = static_cast<size_t>(x * 8);
  const double base = static_cast<double>(eighths) / 8;
  const double t = (x - base) / (1 + x * base);
  return kAtanOfEighths[eighths] + (t - t * t * t * polynomial(-t * t, kAtanhTail));
}

// `e^x / 2`, which is finite a little further than `e^x`.
double half_exp(double x) { return x > 711 ? kInfinity : wide_exp(Wide{x} + Wide{-kLn2.high, -kLn2.low}); }

}  // namespace

double exp(double x) { return wide_exp({x}); }

double expm1(double x) {
  if (x == 0) return x;
  if (!(std::abs(x) < 40)) return exp(x) - 1;
  const Exponential parts = reduce_exponential({x});
  const double scale = times_power_of_two(1, parts.exponent);
  return ((scale - 1) + scale * parts.head) + scale * parts.tail;
}

double log(double x) {
  if (x == 0) return -kInfinity;
  if (!(x > 0)) return kNaN;
  if (x == kInfinity) return x;
  const auto [fraction, exponent] = split_exponent(x);
  // 2 atanh(s), where 2s is written as f - s f so that the leading term is exact.
  const double f = fraction - 1, s = f / (2 + f);
  const double correction = s * (f - 2 * s * s * polynomial(s * s, kAtanhTail));
  return exponent * kLn2.high + (f - (correction - exponent * kLn2.low));
}

double log1p(double x) {
  if (x == 0 || x == kInfinity) return x;
  if (x == -1) return -kInfinity;
  const Wide sum = exact_sum(1, x);
  return log(sum.high) + sum.low / sum.high;
}

double pow(double x, double y) {
  if (y == 2) return x * x;
  if (y == 0 || x == 1) return 1;
  if (std::isnan(x) || std::isnan(y)) return kNaN;
  if (!std::signbit(x)) return power_of_magnitude(x, y);
  const bool is_integer = y == std::floor(y);
  if (!is_integer && x != 0 && x != -kInfinity) return kNaN;
  const double magnitude = power_of_magnitude(-x, y);
  return is_integer && y / 2 != std::floor(y / 2) ? -magnitude : magnitude;
}

double sin(double x) {
  if (!std::isfinite(x)) return kNaN;
  const Angle angle = reduce_angle(std::abs(x));
  return sine(angle.quadrant + (std::signbit(x) ? 2 : 0), angle.rest);
}

double cos(double x) {
  if (!std::isfinite(x)) return kNaN;
  const Angle angle = reduce_angle(std::abs(x));
  return sine(angle.quadrant + 1, angle.rest);
}

double tan(double x) { return sin(x) / cos(x); }

double asin(double x) { return atan(x / std::sqrt((1 - x) * (1 + x))); }

double acos(double x) { return 2 * atan(std::sqrt((1 - x) / (1 + x))); }

double atan(double x) {
  if (std::isnan(x)) return kNaN;
  const double size = std::abs(x);
  return std::copysign(size <= 1 ? small_atan(size) : kHalfPi.high - (small_atan(1 / size) - kHalfPi.low), x);
}

double sinh(double x) {
  const double size = std::abs(x);
  if (size > 20) return std::copysign(half_exp(size), x);
  const double grown = expm1(size);
  return std::copysign((grown + grown / (grown + 1)) / 2, x);
}

double cosh(double x) {
  const double size = std::abs(x);
  if (size > 20) return half_exp(size);
  const double grown = exp(size);
  return (grown + 1 / grown) / 2;
}

double tanh(double x) {
  const double size = std::abs(x);
  if (size > 20) return std::copysign(1.0, x);
  const double grown = expm1(2 * size);
  return std::copysign(grown / (grown + 2), x);
}

double asinh(double x) {
  const double size = std::abs(x);
  if (size > kLarge) return std::copysign(log(size) + std::numbers::ln2, x);
  return std::copysign(log1p(size + x * x / (1 + std::sqrt(1 + x * x))), x);
}

double acosh(double x) {
  if (!(x >= 1)) return kNaN;
  if (x > kLarge) return log(x) + std::numbers::ln2;
  return log1p((x - 1) + std::sqrt((x - 1) * (x + 1)));
}

double atanh(double x) {
  const double size = std::abs(x);
  return std::copysign(log1p(2 * size / (1 - size)) / 2, x);
}

double erf(double x) {
  // Interpolates `erfc(x) e^(x^2)` on [1, 6] at Chebyshev's nodes, in the variable (x - 3) / (x + 3).
  static constexpr std::array kScaledComplement{
      0.17900115118138996,    -0.3262335600430372,    0.24560380171233487,    -0.15011593650077898,
      0.07166583719747308,    -0.024392499318915004,  0.004269136356961225,   0.0007077464666941425,
      -0.0005970624964924544, 4.525434558991009e-05,  6.406279226046039e-05,  -1.2845780030775907e-05,
      -8.00978093907608e-06,  2.0135111426447427e-06, 1.2755818949624478e-06, 3.381355142042787e-09};
  const double size = std::abs(x), square = x * x;
  if (size < 1) return x * (2 * std::numbers::inv_sqrtpi) * (1 - square * polynomial(-square, kErfTail));
  if (size > 6) return std::copysign(1.0, x);
  return std::copysign(1 - exp(-square) * polynomial((size - 3) / (size + 3), kScaledComplement), x);
}

}  // namespace lathe::math
