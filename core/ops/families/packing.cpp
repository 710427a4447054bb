// Pack and Unpack: small unsigned codes as a bit stream along one axis, least significant bit first.
#include <array>
#include <bit>

#include "kernels/lanes.h"
#include "ops/common.h"
#include "ops/kernel_support.h"
#include "ops/operands.h"
#include "ops/shapes.h"
#include "tensor/convert.h"

namespace lathe {
namespace {

// Each group of `group_size` codes is stored as one number in base `radix`, in `group_bits` bits.
struct Encoding {
  Encoding(const Operation& op, DataType word_type) : word_bits(bit_width(word_type).value_or(0)) {
    const bool has_bits = op.has("bits");
    if (has_bits == op.has("radix") || has_bits == op.has("group_size"))
      fail("give either bits, or radix and group_size");
    if (has_bits && count_attribute(op, "bits") > 8) fail("bits is {}, but must be at most 8", op.integer("bits"));
    radix = has_bits ? int64_t{1} << op.integer("bits") : op.integer("radix");
    group_size = count_attribute(op, "group_size", 1);
    if (radix < 2 || radix > 256) fail("radix is {}, but must be from 2 to 256", radix);
    for (int64_t i = 0; i < group_size; ++i) {
      if (__builtin_mul_overflow(group_limit, radix, &group_limit))
        fail("radix {} to the power {} exceeds int64", radix, group_size);
    }
    group_bits = std::bit_width(static_cast<uint64_t>(group_limit - 1));
  }

  Dim get_word_count(const Dim& code_count) const {
    return ceil_div(ceil_div(code_count, group_size) * group_bits, word_bits);
  }

  int64_t word_bits, radix, group_size, group_bits;
  int64_t group_limit = 1;
};

void infer_pack(Inference& call) {
  const DataType type = call.op.data_type("output_type", DataType::Uint8);
  if (!call.op.schema->output(0).allows(type)) fail("output_type cannot be {}", type);
  const int64_t axis = call.op.integer("axis");
  const Dim word_count = Encoding(call.op, type).get_word_count(call.input(0).dim(axis));
  call.set_output(0, Abstract::tensor(type, with_size(call.input(0).shape, axis, word_count)));
}

void infer_unpack(Inference& call) {
  call.set_shape(0, with_size(call.input(0).shape, call.op.integer("axis"), only_element(call.input(1))));
}

// Applies `convert` to each 1-D slice of the first input along `axis`. Its output slice arrives filled with zeros.
void convert_slices(Evaluation& call, const Encoding& encoding,
                    void (*convert)(const Encoding&, std::span<const int64_t> input, std::span<int64_t> output)) {
  const Ints dims = call.output_dims(0);
  const int64_t axis = normalize_axis(call.op.integer("axis"), std::ssize(dims));
  const Tensor rows = to_lanes(call.input(0), Ints{axis});
  Ints input = to_integers(rows), output(static_cast<size_t>(element_count(dims)));
  for (int64_t row = 0; row < rows.dim(0); ++row) {
    convert(encoding, lane_of(input, row, rows.dim(1)), lane_of(output, row, dims[axis]));
  }
  call.set_output(0, from_lanes(from_integers(call.output_dtype(0), {rows.dim(0), dims[axis]}, output), dims, axis));
}

void pack_codes(const Encoding& encoding, std::span<const int64_t> codes, std::span<int64_t> words) {
  for (int64_t first = 0, position = 0; first < std::ssize(codes); first += encoding.group_size) {
    int64_t group = 0;
    for (int64_t i = std::min<int64_t>(first + encoding.group_size, std::ssize(codes)); i-- > first;) {
      if (codes[i] >= encoding.radix) fail("the code {} is not below the radix {}", codes[i], encoding.radix);
      group = group * encoding.radix + codes[i];
    }
    for (int64_t bit = 0; bit < encoding.group_bits; ++bit, ++position) {
      words[position / encoding.word_bits] |= (group >> bit & 1) << position % encoding.word_bits;
    }
  }
}

void unpack_codes(const Encoding& encoding, std::span<const int64_t> words, std::span<int64_t> codes) {
  for (int64_t i = 0, position = 0, group = 0; i < std::ssize(codes); ++i, group /= encoding.radix) {
    for (int64_t bit = 0; bit < encoding.group_bits && i % encoding.group_size == 0; ++bit, ++position) {
      group |= (words[position / encoding.word_bits] >> position % encoding.word_bits & 1) << bit;
    }
    if (group >= encoding.group_limit) fail("the group index {} is not below {}", group, encoding.group_limit);
    codes[i] = group % encoding.radix;
  }
}

void run_pack(Evaluation& call) { convert_slices(call, Encoding(call.op, call.output_dtype(0)), pack_codes); }

void run_unpack(Evaluation& call) {
  const Tensor& words = call.input(0);
  const Encoding encoding(call.op, words.dtype());
  const int64_t axis = normalize_axis(call.op.integer("axis"), words.rank()), count = call.output_dims(0)[axis];
  if (encoding.get_word_count(count) != words.dim(axis)) {
    fail("{} codes take {} words, but the input has {}", count, encoding.get_word_count(count), words.dim(axis));
  }
  convert_slices(call, encoding, unpack_codes);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Pack", .infer = infer_pack, .kernel = unless_empty<run_pack>},
    {.name = "Unpack", .infer = infer_unpack, .kernel = unless_empty<run_unpack>},
});

}  // namespace

OpFamily packing_ops() { return kOps; }

}  // namespace lathe
