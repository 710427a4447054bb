// Counts, packed types and lazy tensors.
#include "tensor/tensor.h"

#include <catch2/catch_test_macros.hpp>
#include <limits>

#include "tensor/convert.h"

namespace lathe {
namespace {

std::string written(const Tensor& tensor) {
  StringSink sink;
  tensor.write_to(sink);
  return sink.take();
}

}  // namespace

TEST_CASE("counts refuse negative sizes and overflow", "[tensor]") {
  constexpr int64_t kHuge = int64_t{1} << 40;
  CHECK(checked_count(Ints{}) == 1);
  CHECK(checked_count(Ints{2, 0, 3}) == 0);
  CHECK_FALSE(checked_count(Ints{-1, -1}));
  CHECK_FALSE(checked_count(Ints{kHuge, kHuge}));
}

TEST_CASE("narrow types are packed in files, lowest bits first", "[tensor]") {
  struct Case {
    DataType type;
    Ints values;
    std::string stored;
  };
  const std::vector<Case> cases{{DataType::Int4, {1, -2, -8}, "\xE1\x08"},
                                {DataType::Uint4, {15, 0, 3}, "\x0F\x03"},
                                {DataType::Int2, {1, -1, -2, 0, 1}, "\x2D\x01"},
                                {DataType::Uint2, {3, 0, 1, 2}, "\x93"},
                                {DataType::Float4E2M1, {1, -6}, "\xF2"},
                                {DataType::Float6E2M3, {1, -7, 2, 3, -1}, "\x88\x0F\x51\x28"},
                                {DataType::Float6E3M2, {1, 28, -2}, "\xCC\x07\x03"}};
  for (const auto& [type, values, stored] : cases) {
    INFO(to_string(type));
    const Ints dims{std::ssize(values)};
    CHECK(written(from_integers(type, dims, values)) == stored);
    CHECK(to_integers(Tensor::from_stored(type, dims, bytes_of(stored))) == values);
    CHECK(to_integers(Tensor::from_source(type, dims, memory_source("ab" + stored), 2)) == values);
  }
}

TEST_CASE("a range of a file stays there when it is written, reshaped, hashed or compared", "[tensor]") {
  const Tensor lazy = Tensor::from_source(DataType::Uint8, {4}, memory_source("__abcd__"), 2);
  const Tensor same = Tensor::of<uint8_t>({4}, {'a', 'b', 'c', 'd'});
  CHECK(written(lazy.reshaped({2, 2})) == "abcd");
  CHECK((same_bits(lazy, same) && sample_hash(lazy) == sample_hash(same)));
  CHECK((lazy.loaded().in_memory() && !lazy.in_memory()));
  CHECK(text_of(lazy.bytes()) == "abcd");
  CHECK(lazy.in_memory());
}

TEST_CASE("a recipe runs only when its elements are needed", "[tensor]") {
  int runs = 0;
  const auto compute = [&] {
    ++runs;
    return Tensor::of<uint8_t>({2}, {'o', 'k'});
  };
  const Tensor lazy = Tensor::from_recipe(DataType::Uint8, {2}, {compute}).reshaped({1, 2});
  CHECK((lazy.stored_size() == 2 && runs == 0));
  CHECK(written(lazy) == "ok");
  CHECK((runs == 1 && !lazy.in_memory()));
  CHECK(to_string(lazy.loaded()) == "uint8[1,2]");
}

TEST_CASE("tensors are the same only in type, dims and bits", "[tensor]") {
  const Tensor nan = Tensor::scalar(std::numeric_limits<float>::quiet_NaN()), zero = Tensor::scalar(0.0F);
  CHECK(same_bits(nan, Tensor::scalar(std::numeric_limits<float>::quiet_NaN())));
  for (const Tensor& other : {Tensor::scalar(-0.0F), Tensor::scalar(0), zero.reshaped({1})}) {
    CHECK_FALSE(same_bits(zero, other));
  }
}

}  // namespace lathe
