// A chain of elementwise operations in one pass over memory.
//
// The chain is a small program. It runs on one block of elements at a time, an instruction after the other, so that
// its intermediate values stay in the first-level cache.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "kernels/simd/array.h"
#include "support/threads.h"

namespace lathe::simd {

// The operands are a, b and c, and the parameters p, q, low and high. Truth values are 0 and 1.
enum class Code : uint8_t {
  kAbs,
  kAffine,  // a * p + q
  kCeil,
  kClamp,  // a, held between low and high
  kErf,    // erf(a * p) + q
  kExp,
  kFloor,
  kHardSigmoid,  // a * p + q, held between low and high
  kHardSwish,    // a * hard_sigmoid(a)
  kLeakyRelu,    // a < 0 ? a * p : a
  kLog,
  kRound,       // Halves go to the even neighbour.
  kRoundClamp,  // round(a), held between low and high; NaN gives low
  kSigmoid,
  kSilu,  // a * sigmoid(a)
  kSoftplus,
  kSqrt,
  kTanh,        // tanh(a * p) + q
  kToBfloat16,  // The nearest value that the type has.
  kToFloat16,
  // Two operands.
  kAdd,
  kDiv,
  kEqual,
  kLess,
  kLessOrEqual,
  kMax,
  kMin,
  kMul,    // a * b * p + q
  kPair,   // Two small integers, as the 16-bit halves of one word: the operands of an integer product.
  kPrelu,  // a < 0 ? a * b : a
  kSub,
  // Three operands.
  kMulAdd,
  kSelect,  // a != 0 ? b : c
};

constexpr int arity(Code code) {
  return 1 + static_cast<int>(code >= Code::kAdd) + static_cast<int>(code >= Code::kMulAdd);
}

// The defaults change nothing, not even the sign of a zero.
struct Parameters {
  float p = 1;
  float q = -0.0F;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

// Values are numbered: first the inputs of the sweep, then the result of each instruction.
struct Instruction {
  Code code{};
  std::array<int, 3> operands{};
  Parameters parameters;
  float* output = nullptr;  // If not null, where the result is kept: a dense array with the sweep's dimensions.
};

struct SweepInput {
  const float* data = nullptr;
  Indices strides;  // The last is 0 or 1.
};

// A rectangle of a matrix.
struct Region {
  Index row = 0;
  Index rows = 0;
  Index column = 0;
  Index columns = 0;
};

// Where an instruction finds an operand, or leaves its result, within a block.
struct Lane {
  float* data;
  Index row_stride;
  Index step;  // 1, or 0 for a value that has been repeated to fill a vector.
};

using Operation = void (*)(const Instruction& instruction, const Lane* lanes, const Lane& result, Index rows,
                           Index columns);
Operation operation_for(Code code);

class Sweep {
 public:
  static constexpr size_t kMostValues = 64;

  // The last of `dims` counts the columns and the others, at least one, the rows. Only the last instruction may
  // overwrite an input.
  Sweep(Indices dims, std::vector<SweepInput> inputs, std::vector<Instruction> program);

  void run(ThreadPool& pool) const;
  void run(const Region& region) const;

 private:
  void assign_scratch();
  void run_block(const Region& block) const;

  Indices dims_;
  std::vector<SweepInput> inputs_;
  std::vector<Instruction> program_;
  std::vector<Operation> operations_;
  std::vector<Index> scratch_offsets_;  // For each value that needs scratch memory.
  Index block_size_ = 0;
};

}  // namespace lathe::simd
