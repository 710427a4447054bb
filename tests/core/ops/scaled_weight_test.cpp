#include "ops/scaled_weight.h"

#include <catch2/catch_test_macros.hpp>
#include <numeric>

#include "tensor/convert.h"

namespace lathe {
namespace {

std::vector<double> counting(int64_t count) {
  std::vector<double> numbers(static_cast<size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

Tensor scaled_twice(const Tensor& weight, const WeightChannels& channels) {
  const Tensor once = scaled_weight(weight, channels, counting(channels.count()));
  return scaled_weight(once, channels.opposite(), counting(channels.opposite().count()));
}

}  // namespace

TEST_CASE("a weight of floats is scaled in bands as one of doubles is at once", "[ops]") {
  for (const WeightChannels channels : {WeightChannels{3, 7, 11, 301}, {1, 251, 263, 1}, {1, 2, 3, 2}}) {
    const Ints dims{channels.groups * channels.rows, channels.columns, channels.taps};
    std::vector<double> numbers = counting(element_count(dims));
    // Small enough for every product to be exact.
    for (double& number : numbers) number = static_cast<int>(number) % 101;
    const Tensor expected =
        cast(scaled_twice(from_doubles(DataType::Double, dims, numbers), channels).loaded(), DataType::Float);
    const Tensor in_memory = from_doubles(DataType::Float, dims, numbers);
    const Tensor in_file =
        Tensor::from_source(DataType::Float, dims, memory_source(std::string(text_of(in_memory.bytes()))), 0);
    CHECK(same_bits(scaled_twice(in_memory, channels), expected));
    StringSink sink;
    scaled_twice(in_file, channels).write_to(sink);
    CHECK(same_bits(Tensor::from_stored(DataType::Float, dims, bytes_of(sink.take())), expected));
  }
}

}  // namespace lathe
