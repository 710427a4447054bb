#include "runtime/lower/lowering.h"

#include <algorithm>
#include <utility>

#include "kernels/simd/copy.h"
#include "ops/common.h"
#include "tensor/convert.h"

namespace lathe::plan {
namespace {

struct Declined {};

// Every offset in bytes fits an `Index`.
constexpr int64_t kMostElements = std::numeric_limits<Index>::max() / 8;

bool has_workable_size(const Abstract& value) {
  const std::optional<Ints> dims = value.static_shape();
  const int64_t count = dims ? checked_count(*dims).value_or(0) : 0;
  return count > 0 && count <= kMostElements;
}

bool is_offered(const TunedOp& op, const Lowering& lowering) {
  for (size_t i = 0; i < lowering.outputs.size(); ++i) {
    if (lowering.node.output(i) && !has_workable_size(lowering.call.outputs[i])) return false;
  }
  if (op.takes == Takes::Reals) return is_real(lowering.output_dtype());
  return op.takes == Takes::All || is_real(lowering.dtype(0)) || lowering.has_view(0);
}

void read_floats(const Tensor& tensor, float* to) {
  const Tensor floats = tensor.dtype() == DataType::Float ? tensor : cast(tensor.loaded(), DataType::Float);
  const std::span target(to, static_cast<size_t>(tensor.count()));
  if (floats.in_memory()) {
    std::ranges::copy(floats.values<float>(), to);
  } else {
    floats.read_stored(0, std::as_writable_bytes(target));
  }
}

}  // namespace

bool is_real(DataType type) {
  return type == DataType::Float || type == DataType::Float16 || type == DataType::Bfloat16;
}

bool fits_view(DataType type) {
  return is_real(type) || type == DataType::Bool || (is_integer(type) && holds_every_value(DataType::Float, type));
}

Indices to_indices(const Ints& values) {
  require(std::ranges::all_of(values, [](int64_t value) { return -kMostElements <= value && value <= kMostElements; }));
  return {values.begin(), values.end()};
}

void require(bool condition) {
  if (!condition) throw Declined();
}

const TunedOp* find_tuned_op(std::string_view domain, std::string_view name) {
  for (const TunedOps ops : {elementwise_paths(), movement_paths(), product_paths(), statistics_paths(),
                             quantization_paths(), recurrent_paths(), sampling_paths(), attention_paths()}) {
    for (const TunedOp& op : ops) {
      if (op.name == name && op.domain == domain) return &op;
    }
  }
  return nullptr;
}

std::vector<std::optional<View>> lower(const Node& node, const Inference& call, std::span<Planned* const> inputs,
                                       Program& program) {
  const TunedOp* op = find_tuned_op(node.domain, node.op_type);
  Lowering lowering(node, call, inputs, program);
  if (!op || !is_offered(*op, lowering)) return {};
  try {
    op->lower(lowering);
  } catch (const Declined&) {
    return {};
  } catch (const Error&) {
    return {};
  }
  for (size_t i = 0; i < lowering.outputs.size(); ++i) {
    std::optional<View>& output = lowering.outputs[i];
    if (!node.output(i)) continue;
    if (!output) return {};
    LATHE_ASSERT(output->dims == lowering.output_dims(i));
    if (op->takes == Takes::Reals) output = lowering.round_to(call.outputs[i].dtype, *output);
  }
  return std::move(lowering.outputs);
}

void store(Program& program, const Planned& value) {
  const View& view = *value.view;
  program.add_effect(
      {view}, [view, slot = value.slot, dtype = value.known.dtype, dims = *value.known.static_shape(),
               copy = simd::Copy(view.dims, view.strides, simd::dense_strides(view.dims)), &pool = program.pool()] {
        Tensor words = Tensor::allocate(dtype == DataType::Int64 ? DataType::Int32 : DataType::Float, dims);
        copy.run(view.data(), words.mutable_values<float>().data(), pool);
        slot->datum = dtype == DataType::Float ? std::move(words) : cast(words, dtype);
        slot->span = Span::Run;
      });
}

Index Lowering::axis(std::string_view name) const {
  return static_cast<Index>(normalize_axis(node.integer(name), *call.input(0).rank()));
}

View Lowering::load(size_t i) {
  // The bias of a quantized convolution joins sums that are floats already.
  const bool is_bias = i == 8 && node.is("QLinearConv");
  require(has_input(i) && (fits_view(dtype(i)) || is_bias) && has_workable_size(call.input(i)));
  if (const Tensor& constant = call.input(i).constant) {
    simd::Array elements(static_cast<Index>(constant.count()));
    read_floats(constant, elements.data());
    return View::constant(std::move(elements), dims(i));
  }
  View view = View::allocate(dims(i));
  program.add(
      {}, view, [view, slot = inputs_[i]->slot] { read_floats(slot->datum.tensor, view.data()); }, Work::Transfer);
  return view;
}

View Lowering::input(size_t i) {
  require(has_input(i));
  std::optional<View>& view = inputs_[i]->view;
  if (view) return *view;
  View loaded = inputs_[i]->slot->span == Span::Forever ? prepared(i, {}, std::identity()) : load(i);
  // An int32 bias has been rounded to floats, which its other readers must not see.
  if (fits_view(dtype(i))) view = loaded;
  return loaded;
}

View Lowering::spread(size_t i, const Indices& dims) {
  const View view = input(i);
  require(view.dims.size() <= dims.size() && std::equal(view.dims.rbegin(), view.dims.rend(), dims.rbegin(),
                                                        [](Index own, Index to) { return own == 1 || own == to; }));
  return view.broadcast(dims);
}

View Lowering::along(size_t i, const Indices& dims, Index axis) {
  const View view = input(i);
  Indices aligned(dims.size(), 1);
  if (view.count() > 1) {
    require(axis < std::ssize(dims) && view.dims == Indices{dims[axis]});
    aligned[axis] = dims[axis];
  }
  return *view.reshaped(aligned);
}

View Lowering::prepared(size_t i, Indices form, const std::function<View(const View&)>& make,
                        std::optional<size_t> other) {
  Slot& slot = *inputs_[i]->slot;
  const bool reads_other = other && has_input(*other);
  if (slot.span != Span::Forever || (reads_other && inputs_[*other]->slot->span != Span::Forever))
    return make(input(i));
  if (reads_other) form.push_back(static_cast<Index>(inputs_[*other]->slot->number));
  if (const auto found = slot.forms.find(form); found != slot.forms.end()) return found->second;
  const View made = make(load(i));
  if (made.is_constant()) slot.forms.emplace(std::move(form), made);
  return made;
}

std::function<const Tensor&()> Lowering::tensor(size_t i) const {
  const Planned& value = *inputs_[i];
  if (value.known.constant) return [constant = value.known.constant.loaded()]() -> const Tensor& { return constant; };
  require(value.is_in_slot);
  return [slot = value.slot]() -> const Tensor& { return slot->datum.tensor; };
}

View Lowering::round_to(DataType type, const View& x) {
  if (type == DataType::Float16) return map(Code::kToFloat16, {x});
  return type == DataType::Bfloat16 ? map(Code::kToBfloat16, {x}) : x;
}

}  // namespace lathe::plan
