// The tuned functions over the whole range of float32, against the platform's in double precision.
#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>

#include "instruction_sets.h"
#include "kernels/simd/sweep.h"
#include "tensor/convert.h"

namespace lathe::simd {
namespace {

// Every sign and exponent, with mantissas that include ties of the 16-bit types.
Array every_kind_of_float() {
  Array values(1 << 17);
  for (uint32_t i = 0; i < values.size(); ++i)
    values.data()[i] = std::bit_cast<float>(i << 15 | (i % 3 == 0 ? 0 : i * 0x1235 % 8 << 12));
  return values;
}

Array apply(Code code, const Array& x) {
  Array y(x.size());
  ThreadPool pool;
  Sweep({1, x.size()}, {{x.data(), {0, 1}}}, {{code, {}, {}, y.data()}}).run(pool);
  return y;
}

bool is_same(float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace

TEST_CASE("the tuned functions keep their relative precision everywhere", "[simd]") {
  struct Function {
    Code code;
    double (*exact)(double);
    double tolerance;
  };
  const std::array<Function, 6> functions{{
      {Code::kExp, [](double x) { return std::exp(x); }, 5e-7},
      {Code::kLog, [](double x) { return std::log(x); }, 5e-7},
      {Code::kTanh, [](double x) { return std::tanh(x); }, 5e-7},
      {Code::kErf, [](double x) { return std::erf(x); }, 5e-7},
      {Code::kSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, 6e-6},
      {Code::kSoftplus, [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }, 1e-6},
  }};
  const Array x = every_kind_of_float();
  for_each_instruction_set([&] {
    for (const Function& function : functions) {
      const Array y = apply(function.code, x);
      double worst = 0;
      for (Index i = 0; i < x.size(); ++i) {
        const double exact = function.exact(x.data()[i]);
        const bool overflows = exact > std::numeric_limits<float>::max();
        if (is_same(y.data()[i], overflows ? std::numeric_limits<float>::infinity() : static_cast<float>(exact)))
          continue;
        const double error = std::abs(y.data()[i] - exact) / std::max(std::abs(exact), 1e-31);
        worst = std::isnan(error) ? 1 : std::max(worst, error);
      }
      INFO("function " << static_cast<int>(function.code));
      CHECK(worst <= function.tolerance);
    }
  });
}

TEST_CASE("the tuned rounding to 16 bits is that of Cast", "[simd]") {
  const Array x = every_kind_of_float();
  const Tensor floats = Tensor::of({x.size()}, std::vector(x.data(), x.data() + x.size()));
  for (const DataType type : {DataType::Float16, DataType::Bfloat16}) {
    const Tensor wanted = cast(cast(floats, type), DataType::Float);
    for_each_instruction_set([&] {
      const Array y = apply(type == DataType::Float16 ? Code::kToFloat16 : Code::kToBfloat16, x);
      CHECK(std::ranges::equal(wanted.values<float>(), std::span(y.data(), y.size()), is_same));
    });
  }
}

}  // namespace lathe::simd
