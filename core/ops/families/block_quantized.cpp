// Ops that decode weights with a scale for each block: GatherBlockQuantized and DequantizePacked.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/arrange.h"
#include "ops/common.h"
#include "ops/evaluate.h"
#include "ops/kernel_support.h"
#include "ops/shapes.h"
#include "tensor/convert.h"
#include "tensor/float_format.h"

namespace lathe {
namespace {

enum GatherInput : uint8_t { kData, kIndices, kScales, kZeroPoints };

// How many elements each byte of uint8 data holds along the last axis. Other types are not packed that way.
int64_t get_elements_per_byte(const Operation& op, DataType type) {
  if (type != DataType::Uint8) return 1;
  const int64_t bits = op.integer("bits");
  if (bits != 2 && bits != 4 && bits != 8) fail("bits is {}, but must be 2, 4 or 8", bits);
  return 8 / bits;
}

void infer_gather_block_quantized(Inference& call) {
  const Abstract& data = call.input(kData);
  const Shape& indices = call.input(kIndices).shape;
  if (!data.shape || !indices) return;
  const Dim per_byte = data.dtype == DataType::Undefined ? Dim() : get_elements_per_byte(call.op, data.dtype);
  Dims dims = *with_size(data.shape, -1, data.dim(-1) * per_byte);
  const auto axis = dims.erase(dims.begin() + normalize_axis(call.op.integer("gather_axis"), std::ssize(dims)));
  dims.insert(axis, indices->begin(), indices->end());
  call.set_shape(0, std::move(dims));
}

// The first `count` elements along the last axis of a uint8 tensor that holds `per_byte` in each byte.
Tensor unpack_last_axis(const Tensor& packed, int64_t per_byte, int64_t count) {
  return per_byte == 1 ? packed : apply("Unpack", {packed, Tensor::scalar(count)}, {{"bits", 8 / per_byte}});
}

void run_gather_block_quantized(Evaluation& call) {
  const Tensor &data = call.input(kData), &scales = call.input(kScales);
  const int64_t gather_axis = normalize_axis(call.op.integer("gather_axis"), data.rank());
  const int64_t quantize_axis = normalize_axis(call.op.integer("quantize_axis"), data.rank());
  const int64_t per_byte = get_elements_per_byte(call.op, data.dtype());
  if (per_byte > 1 && (quantize_axis != data.rank() - 1 || gather_axis == quantize_axis)) {
    fail("packed uint8 data must be quantized along its last axis, and gathered along another");
  }
  Ints dims = data.dims();
  dims.back() *= per_byte;
  if (element_count(dims) == 0) fail("cannot gather from the empty tensor {}", data);
  const int64_t block_size =
      call.op.integer("block_size") == 0 ? dims[quantize_axis] : count_attribute(call.op, "block_size");
  Ints block_dims = dims;
  block_dims[quantize_axis] = (dims[quantize_axis] + block_size - 1) / block_size;

  // An index that is out of range selects zeros.
  Ints indices = to_integers(call.input(kIndices));
  Doubles is_valid;
  for (int64_t& index : indices) {
    is_valid.push_back(index >= -dims[gather_axis] && index < dims[gather_axis] ? 1 : 0);
    index = is_valid.back() != 0 ? checked_index(index, dims[gather_axis]) : 0;
  }
  Ints gathered_dims = dims;
  gathered_dims[gather_axis] = std::ssize(indices);
  // The block of each gathered position along quantize_axis.
  Ints blocks(static_cast<size_t>(gathered_dims[quantize_axis]));
  for (int64_t i = 0; i < std::ssize(blocks); ++i)
    blocks[i] = (gather_axis == quantize_axis ? indices[i] : i) / block_size;

  // Only the gathered part of a table is widened. A scale or zero point broadcasts along an axis of size 1.
  const auto gather_parameter = [&](Tensor parameter, int64_t elements_per_byte) {
    if (parameter.rank() != data.rank()) fail("{} must have the rank of the data {}", parameter, data);
    if (gather_axis != quantize_axis && parameter.dim(gather_axis) != 1) {
      if (parameter.dim(gather_axis) != dims[gather_axis]) fail("{} must have the shape {}", parameter, block_dims);
      parameter = take(parameter, gather_axis, indices);
    }
    parameter = unpack_last_axis(parameter, elements_per_byte, block_dims.back());
    if (parameter.dim(quantize_axis) != block_dims[quantize_axis])
      fail("{} must have {} blocks", parameter, block_dims[quantize_axis]);
    return spread_doubles(take(parameter, quantize_axis, blocks), gathered_dims);
  };
  Doubles y = to_doubles(unpack_last_axis(take(data, gather_axis, indices), per_byte, dims.back()));
  const Doubles factors = gather_parameter(scales, 1);
  const double default_zero = data.dtype() == DataType::Uint8 ? 1 << (8 / per_byte - 1) : 0;
  const Doubles zeros = call.has_input(kZeroPoints) ? gather_parameter(call.input(kZeroPoints), per_byte)
                                                    : Doubles(y.size(), default_zero);
  const auto inner = static_cast<size_t>(count_from(dims, gather_axis + 1));
  for (size_t i = 0; i < y.size(); ++i)
    y[i] = is_valid[i / inner % is_valid.size()] != 0 ? (y[i] - zeros[i]) * factors[i] : 0;
  call.set_doubles(0, y);
}

// The GGUF formats with 32 elements in a block. A block starts with its scale and ends with its codes.
struct GgufFormat {
  std::string_view name;
  int64_t block_bytes;
  int code_bits;
  int zero_code = 0;
  bool has_minimum = false;  // A float16 after the scale, added to each element.
  const int8_t* codebook = nullptr;
};

constexpr int64_t kGgufBlockSize = 32;
constexpr std::array<int8_t, 16> kNonlinearLevels{-127, -104, -83, -65, -49, -35, -22, -10,
                                                  1,    13,   25,  38,  53,  69,  89,  113};
// Twice the values of float4e2m1.
constexpr std::array<int8_t, 16> kFloat4Levels{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

constexpr auto kGgufFormats = std::to_array<GgufFormat>({
    {"gguf:q4_0", 18, 4, 8},
    {"gguf:q4_1", 20, 4, 0, true},
    {"gguf:q5_0", 22, 5, 16},
    {"gguf:q5_1", 24, 5, 0, true},
    {"gguf:q8_0", 34, 8},
    {"gguf:q8_1", 36, 8},
    {"gguf:iq4_nl", 18, 4, 0, false, kNonlinearLevels.data()},
    {"gguf:mxfp4", 17, 4, 0, false, kFloat4Levels.data()},
});

float read_float16(const uint8_t* bytes) {
  return static_cast<float>(decode_float(float_format(DataType::Float16), bytes[0] | bytes[1] << 8));
}

int decode_level(const GgufFormat& format, const uint8_t* block, int64_t index) {
  const uint8_t* end = block + format.block_bytes;
  if (format.code_bits == 8) return static_cast<int8_t>(end[index - kGgufBlockSize]);
  // The last 16 bytes hold the first 16 codes in their low halves. Four bytes before them hold the fifth bits.
  int code = end[index % 16 - 16] >> (index / 16 * 4) & 15;
  if (format.code_bits == 5) code |= (end[index / 8 - 20] >> index % 8 & 1) << 4;
  return format.codebook ? format.codebook[code] : code - format.zero_code;
}

void infer_dequantize_packed(Inference& call) {
  const DataType type = call.op.data_type("output_dtype", DataType::Float);
  if (!call.op.schema->output(0).allows(type)) fail("output_dtype cannot be {}", type);
  call.set_output(0, Abstract::tensor(type, to_dims(call.op.integers("shape"))));
}

void run_dequantize_packed(Evaluation& call) {
  const auto format = std::ranges::find(kGgufFormats, call.op.text("format"), &GgufFormat::name);
  if (format == kGgufFormats.end())
    fail("DequantizePacked cannot be run with the format {}", quote(call.op.text("format")));
  const Ints dims = call.output_dims(0);
  const Tensor& packed = call.input(0);
  if (dims.empty() || dims.back() % kGgufBlockSize != 0 ||
      packed.dims() != Ints{element_count(dims) / kGgufBlockSize * format->block_bytes}) {
    fail("{} does not hold a tensor of shape {} in the format {}", packed, dims, format->name);
  }
  Doubles y = zero_doubles(dims);
  for (int64_t first = 0; first < std::ssize(y); first += kGgufBlockSize) {
    const uint8_t* block = &packed.values<uint8_t>()[first / kGgufBlockSize * format->block_bytes];
    // MXFP4 has one exponent byte for a scale, halved here because its levels are doubled.
    const float scale =
        format->codebook == kFloat4Levels.data() ? std::ldexp(1.0F, block[0] - 128) : read_float16(block);
    for (int64_t i = 0; i < kGgufBlockSize; ++i) {
      const float value = scale * static_cast<float>(decode_level(*format, block, i));
      y[first + i] = format->has_minimum ? value + read_float16(block + 2) : value;
    }
  }
  call.set_doubles(0, y);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "GatherBlockQuantized",
     .domain = kMicrosoft,
     .infer = infer_gather_block_quantized,
     .kernel = unless_empty<run_gather_block_quantized>,
     .precision = Precision::Sensitive},
    {.name = "DequantizePacked",
     .infer = infer_dequantize_packed,
     .kernel = unless_empty<run_dequantize_packed>,
     .precision = Precision::Sensitive},
});

}  // namespace

OpFamily block_quantized_ops() { return kOps; }

}  // namespace lathe
