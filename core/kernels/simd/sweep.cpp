#include "kernels/simd/sweep.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lathe::simd {
namespace {

constexpr Index kScratchSize = 8192;
constexpr Index kLargestBlock = 2048;

bool is_repeated(const SweepInput& input) { return input.strides.back() == 0; }
Index row_stride_of(const SweepInput& input) { return input.strides[input.strides.size() - 2]; }

}  // namespace

Sweep::Sweep(Indices dims, std::vector<SweepInput> inputs, std::vector<Instruction> program)
    : dims_(std::move(dims)), inputs_(std::move(inputs)), program_(std::move(program)) {
  LATHE_ASSERT(dims_.size() >= 2 && inputs_.size() + program_.size() <= kMostValues);
  for (const Instruction& instruction : program_) operations_.push_back(operation_for(instruction.code));
  assign_scratch();
}

// A value takes over the slot of one that is no longer needed.
void Sweep::assign_scratch() {
  const size_t first_result = inputs_.size();
  std::vector<size_t> last_use(first_result + program_.size());
  for (size_t i = 0; i < program_.size(); ++i) {
    for (int j = 0; j < arity(program_[i].code); ++j) last_use[program_[i].operands[j]] = first_result + i;
  }
  std::vector<size_t> busy_until;
  scratch_offsets_.resize(last_use.size());
  for (size_t value = 0; value < last_use.size(); ++value) {
    const bool is_input = value < first_result;
    if (is_input ? !is_repeated(inputs_[value]) : program_[value - first_result].output != nullptr) continue;
    const auto slot = std::ranges::find_if(busy_until, [&](size_t until) { return until <= value; });
    scratch_offsets_[value] = slot - busy_until.begin();
    // A repeated input has another layout than a result, so the instruction that reads it cannot overwrite it.
    (slot == busy_until.end() ? busy_until.emplace_back() : *slot) = last_use[value] + (is_input ? 1 : 0);
  }
  block_size_ = std::min(kLargestBlock, kScratchSize / std::max<Index>(std::ssize(busy_until), 1) / kSlack * kSlack);
  for (Index& offset : scratch_offsets_) offset *= block_size_;
}

void Sweep::run(ThreadPool& pool) const {
  const Index columns = dims_.back();
  const Index rows = product_of(dims_) / columns;
  const Index cost = std::ssize(program_);
  if (rows >= columns / block_size_) {
    pool.for_ranges(rows, columns * cost, [&](Index begin, Index end) { run({begin, end - begin, 0, columns}); });
    return;
  }
  pool.for_ranges(divide_up(columns, block_size_), rows * block_size_ * cost, [&](Index begin, Index end) {
    run({0, rows, begin * block_size_, std::min(end * block_size_, columns) - (begin * block_size_)});
  });
}

void Sweep::run(const Region& region) const {
  const Index period = dims_[dims_.size() - 2];  // Rows are evenly spaced only within one period.
  const Index most_rows = std::max<Index>(block_size_ / std::max(region.columns, kSlack), 1);
  const Index last_row = region.row + region.rows;
  for (Index row = region.row; row < last_row;) {
    const Index rows = std::min({most_rows, last_row - row, period - (row % period)});
    for (Index done = 0; done < region.columns; done += block_size_) {
      run_block({row, rows, region.column + done, std::min(block_size_, region.columns - done)});
    }
    row += rows;
  }
}

void Sweep::run_block(const Region& block) const {
  alignas(kSlack * sizeof(float)) std::array<float, kScratchSize + kSlack> scratch;
  std::array<Lane, kMostValues> lanes;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const SweepInput& input = inputs_[i];
    lanes[i] = {const_cast<float*>(input.data) + (block.column * input.strides.back()), row_stride_of(input), 1};
  }
  Index rest = block.row;
  for (size_t axis = dims_.size() - 1; axis-- > 0 && rest > 0; rest /= dims_[axis]) {
    const Index position = rest % dims_[axis];
    for (size_t i = 0; i < inputs_.size(); ++i) lanes[i].data += position * inputs_[i].strides[axis];
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!is_repeated(inputs_[i])) continue;
    Lane& lane = lanes[i];
    float* repeated = scratch.data() + scratch_offsets_[i];
    const bool varies = lane.row_stride != 0;
    for (Index row = 0; row < (varies ? block.rows : 1); ++row) {
      std::fill_n(repeated + (row * kSlack), kSlack, lane.data[row * lane.row_stride]);
    }
    lane = {repeated, varies ? kSlack : 0, 0};
  }
  for (size_t i = 0; i < program_.size(); ++i) {
    const Instruction& instruction = program_[i];
    const size_t value = inputs_.size() + i;
    lanes[value] = instruction.output
                       ? Lane{instruction.output + (block.row * dims_.back()) + block.column, dims_.back(), 1}
                       : Lane{scratch.data() + scratch_offsets_[value], block.columns, 1};
    operations_[i](instruction, lanes.data(), lanes[value], block.rows, block.columns);
  }
}

}  // namespace lathe::simd
