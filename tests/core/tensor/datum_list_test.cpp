#include "tensor/datum_list.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "tensor/datum.h"

namespace lathe {
namespace {

Ints to_numbers(const DatumList& list) {
  Ints numbers;
  for (const Datum& item : list) numbers.push_back(item.tensor.values<int64_t>()[0]);
  return numbers;
}

TEST_CASE("a list is edited like a vector, and its copies do not change", "[datum_list]") {
  std::mt19937 random(1);
  DatumList list({Tensor::scalar<int64_t>(-1), Tensor::scalar<int64_t>(-2), Tensor::scalar<int64_t>(-3)});
  Ints expected{-1, -2, -3};
  std::vector<std::pair<DatumList, Ints>> snapshots;
  for (int64_t step = 0; step < 2000; ++step) {
    // The list grows in the first half, and shrinks in the second.
    const bool inserts = expected.empty() || (random() % 4 == 0) == (step >= 1000);
    const size_t index = random() % (expected.size() + (inserts ? 1 : 0));
    if (inserts) {
      list.insert(index, Tensor::scalar(step));
      expected.insert(expected.begin() + static_cast<std::ptrdiff_t>(index), step);
    } else {
      list.erase(index);
      expected.erase(expected.begin() + static_cast<std::ptrdiff_t>(index));
    }
    if (step % 50 == 0) snapshots.emplace_back(list, expected);
  }
  for (const auto& [copy, numbers] : snapshots) CHECK(to_numbers(copy) == numbers);
}

TEST_CASE("an edited list shares its elements with the original", "[datum_list]") {
  const DatumList original({Tensor::scalar(1.0F), Tensor::scalar(2.0F)});
  DatumList edited = original;
  edited.insert(0, Tensor::scalar(0.0F));
  CHECK(&edited[1] == &original[0]);
  CHECK(&edited[2] == &original[1]);
}

}  // namespace
}  // namespace lathe
