// Sizes of element types, the small float formats, and casts.
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>

#include "error_of.h"
#include "support/random.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

using enum DataType;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

bool is_same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

TEST_CASE("every type has a name and a size", "[tensor]") {
  std::vector<std::string> found;
  for (int64_t number = 1; const auto type = data_type_from_number(number); ++number) {
    CHECK(data_type_from_name(to_string(*type)) == type);
    found.push_back(lathe::format("{} {}", *type, bit_width(*type) ? std::to_string(*bit_width(*type)) : "none"));
  }
  CHECK(join(found, ", ") ==
        "float 32, uint8 8, int8 8, uint16 16, int16 16, int32 32, int64 64, string none, bool 8, float16 16, "
        "double 64, uint32 32, uint64 64, complex64 64, complex128 128, bfloat16 16, float8e4m3fn 8, "
        "float8e4m3fnuz 8, float8e5m2 8, float8e5m2fnuz 8, uint4 4, int4 4, float4e2m1 4, float8e8m0 8, uint2 2, "
        "int2 2, float6e2m3 6, float6e3m2 6");
  CHECK((!bit_width(Undefined) && !data_type_from_number(-1) && !data_type_from_name("float32")));
  CHECK((stored_size(Int4, 5) == 3 && stored_size(Uint2, 5) == 2 && element_size(Int4) == 1));
}

TEST_CASE("a type holds another only if no value is lost", "[tensor]") {
  using Pairs = std::vector<std::pair<DataType, DataType>>;
  for (const auto& [wide, narrow] : Pairs{{Float, Bfloat16}, {Double, Int32}, {Int16, Uint8}, {Float16, Float8E5M2}}) {
    CHECK((holds_every_value(wide, narrow) && !holds_every_value(narrow, wide)));
  }
  for (const auto& [a, b] : Pairs{{Float16, Bfloat16}, {Float, Int32}, {Int8, Uint8}, {Double, Int64}}) {
    CHECK((!holds_every_value(a, b) && !holds_every_value(b, a)));
  }
  CHECK((holds_integers(Float16, -2048, 2048) && !holds_integers(Float16, 0, 2049)));
}

TEST_CASE("small floats decode to their known values", "[tensor]") {
  struct Case {
    DataType type;
    std::vector<std::pair<uint16_t, double>> values;
  };
  const std::vector<Case> cases{
      {Float16, {{0x3C00, 1}, {0xC000, -2}, {0x7BFF, 65504}, {1, 0x1p-24}, {0x8000, -0.0}, {0x7C00, kInf}}},
      {Bfloat16, {{0x3F80, 1}, {0x4049, 3.140625}, {1, 0x1p-133}, {0xFF80, -kInf}, {0x7FC0, kNan}}},
      {Float8E4M3FN, {{0x38, 1}, {0x7E, 448}, {0x78, 256}, {1, 0x1p-9}, {0x7F, kNan}, {0x80, -0.0}}},
      {Float8E4M3FNUZ, {{0x40, 1}, {0x7F, 240}, {1, 0x1p-10}, {0x80, kNan}}},
      {Float8E5M2, {{0x3C, 1}, {0x7B, 57344}, {1, 0x1p-16}, {0x7C, kInf}, {0x7D, kNan}}},
      {Float8E5M2FNUZ, {{0x40, 1}, {0x7F, 57344}, {1, 0x1p-17}, {0x80, kNan}}},
      {Float4E2M1, {{1, 0.5}, {2, 1}, {3, 1.5}, {5, 3}, {7, 6}, {0xF, -6}}},
      {Float8E8M0, {{0, 0x1p-127}, {127, 1}, {254, 0x1p127}, {255, kNan}}},
  };
  for (const auto& [type, values] : cases) {
    INFO(to_string(type));
    const FloatFormat& format = float_format(type);
    for (const auto& [bits, value] : values) CHECK(is_same(decode_float(format, bits), value));
    int changed = 0;
    for (int bits = 0; bits < 1 << *bit_width(type); ++bits) {
      const double value = decode_float(format, static_cast<uint16_t>(bits));
      if (!std::isnan(value) && encode_float(format, value, false) != bits) ++changed;
    }
    CHECK(changed == 0);
  }
}

TEST_CASE("casts round to even, saturate, truncate and wrap", "[tensor]") {
  struct Case {
    double from;
    DataType type;
    double expected;
    bool saturate = true;
  };
  const std::vector<Case> cases{
      {2049, Float16, 2048},
      {2051, Float16, 2052},
      {65519, Float16, 65504},
      {65520, Float16, kInf},
      {0x1p-25, Float16, 0},
      {257, Bfloat16, 256},
      {1000, Float8E4M3FN, 448},
      {1000, Float8E4M3FN, kNan, false},
      {-1e6, Float8E5M2, -57344},
      {-1e6, Float8E5M2, -kInf, false},
      {-0.0, Float8E4M3FNUZ, 0},
      {2.5, Float4E2M1, 2},
      {100, Float4E2M1, 6},
      {-2.9, Int32, -2},
      {200, Int8, -56},
      {9, Int4, -7},
      {5, Uint2, 1},
      {kNan, Int64, 0},
      {0x1p63, Uint64, 0x1p63},
      {0.5, Bool, 1},
      {-0.0, Bool, 0},
      {16777217, Float, 16777216},
  };
  for (const auto& [from, type, expected, saturate] : cases) {
    const double found = to_doubles(cast(Tensor::scalar(from), type, saturate))[0];
    INFO(from << " as " << to_string(type) << " is " << found);
    CHECK(is_same(found, expected));
  }
  const int64_t beyond_double = (int64_t{1} << 62) + 1;
  CHECK(to_integers(cast(Tensor::scalar(beyond_double), Uint64)) == Ints{beyond_double});
  CHECK(error_of([] { cast(Tensor::from_strings({}, {"1"}), Float); }) == "string is not a type of real numbers");
}

TEST_CASE("the fast casts to 16 bits agree with the general one", "[tensor]") {
  Random random(1);
  std::vector<float> values(20000);
  // Few low bits are set, so that ties are common.
  for (float& value : values) value = std::bit_cast<float>(static_cast<uint32_t>(random.next()) & 0xFFFFF001U);
  const Tensor floats = Tensor::of({std::ssize(values)}, values);
  for (const DataType type : {Float16, Bfloat16})
    CHECK(same_bits(cast(floats, type), cast(cast(floats, Double), type)));
}

}  // namespace lathe
