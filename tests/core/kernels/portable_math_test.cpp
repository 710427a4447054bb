// The portable functions against the platform's.
#include "kernels/portable_math.h"

#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

namespace lathe {
namespace {

constexpr uint64_t kFar = std::numeric_limits<uint64_t>::max();

uint64_t ulps_apart(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b) ? 0 : kFar;
  if (std::signbit(a) != std::signbit(b) || std::isinf(a) != std::isinf(b)) return kFar;
  const auto x = std::bit_cast<uint64_t>(a), y = std::bit_cast<uint64_t>(b);
  return std::max(x, y) - std::min(x, y);
}

// Special values, then `count` each of arbitrary bits, moderate numbers and neighbours of 1; all with both signs.
std::vector<double> arguments(int count) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> values{0, 0.5, 1, 2, 3, 6, 20, 40, 709.7, 710.4, 745, 1074, 1101, 0x1p20, 1e22};
  values.insert(values.end(), {std::numbers::pi, std::numbers::pi / 2, Limits::denorm_min(), Limits::min(),
                               Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  std::mt19937_64 random(1);
  const auto below_power = [&](int lowest, unsigned range) {
    const auto fraction = static_cast<double>(random() >> 11) * 0x1p-53;
    return std::ldexp(fraction, lowest + static_cast<int>(random() % range));
  };
  for (int i = 0; i < count; ++i) {
    values.insert(values.end(), {below_power(-1074, 2098), below_power(-4, 16), below_power(0, 40),
                                 1 + below_power(-40, 40), 1 - below_power(-40, 40)});
  }
  for (size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  return values;
}

TEST_CASE("portable functions are within a few ulp of the platform's") {
  struct Pair {
    const char* name;
    double (*ours)(double);
    double (*theirs)(double);
  };
  const Pair pairs[] = {
      {"exp", math::exp, std::exp},       {"expm1", math::expm1, std::expm1}, {"log", math::log, std::log},
      {"log1p", math::log1p, std::log1p}, {"sin", math::sin, std::sin},       {"cos", math::cos, std::cos},
      {"tan", math::tan, std::tan},       {"asin", math::asin, std::asin},    {"acos", math::acos, std::acos},
      {"atan", math::atan, std::atan},    {"sinh", math::sinh, std::sinh},    {"cosh", math::cosh, std::cosh},
      {"tanh", math::tanh, std::tanh},    {"asinh", math::asinh, std::asinh}, {"acosh", math::acosh, std::acosh},
      {"atanh", math::atanh, std::atanh}, {"erf", math::erf, std::erf},
  };
  const std::vector<double> values = arguments(5000);
  for (const Pair& pair : pairs) {
    const auto error = [&](double x) { return ulps_apart(pair.ours(x), pair.theirs(x)); };
    const double worst = std::ranges::max(values, {}, error);
    CAPTURE(pair.name, worst);
    CHECK(error(worst) <= 4);
  }
}

TEST_CASE("portable pow is within an ulp of the platform's") {
  const std::vector<double> values = arguments(50);
  for (const double x : values) {
    const auto error = [&](double y) { return ulps_apart(math::pow(x, y), std::pow(x, y)); };
    const double worst = std::ranges::max(values, {}, error);
    CAPTURE(x, worst);
    REQUIRE(error(worst) <= 1);
  }
}

TEST_CASE("portable pow is exact where the result is a double") {
  const double cases[][3] = {{2, 10, 1024}, {10, 22, 1e22},    {10, -3, 0.001},       {-3, 5, -243},    {49, 0.5, 7},
                             {4, 1.5, 8},   {10000, 0.25, 10}, {2, -1074, 0x1p-1074}, {64, -0.5, 0.125}};
  for (const auto& [x, y, expected] : cases) CHECK(math::pow(x, y) == expected);
}

TEST_CASE("portable cosine keeps its precision at the double nearest to a multiple of pi/2") {
  CHECK(ulps_apart(math::cos(0x1.6ac5b262ca1ffp+849), -4.687165924254628e-19) <= 1);
}

}  // namespace
}  // namespace lathe
