// Ops that hand on a value as it is.
#include <array>

#include "ir/sparse.h"
#include "ops/op.h"

namespace lathe {
namespace {

// Nothing for a sparse value, whose dense form may be huge.
Tensor dense_value(const Operation& op) {
  if (op.attributes.size() != 1) fail("a Constant must have exactly one attribute");
  if (const auto* tensor = op.get<Tensor>("value")) return *tensor;
  if (const auto* number = op.get<float>("value_float")) return Tensor::scalar(*number);
  if (const auto* numbers = op.get<std::vector<float>>("value_floats"))
    return Tensor::of({std::ssize(*numbers)}, *numbers);
  if (const auto* integer = op.get<int64_t>("value_int")) return Tensor::scalar(*integer);
  if (const auto* integers = op.get<Ints>("value_ints")) return Tensor::list(*integers);
  if (const auto* text = op.get<std::string>("value_string")) return Tensor::from_strings({}, {*text});
  if (const auto* texts = op.get<std::vector<std::string>>("value_strings")) {
    return Tensor::from_strings({std::ssize(*texts)}, *texts);
  }
  return {};
}

void infer_constant(Inference& call) {
  if (const Tensor value = dense_value(call.op)) return call.set_output(0, Abstract::of(value));
  const SparseTensor& sparse = *call.op.get<SparseTensor>("sparse_value");
  call.set_output(0, Abstract::tensor(sparse.values.dtype(), to_dims(sparse.dims)));
}

void run_constant(Evaluation& call) {
  const Tensor& value = call.inferred[0].constant;
  call.set_output(0, value ? value : to_dense(*call.op.get<SparseTensor>("sparse_value")));
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Constant", .infer = infer_constant, .kernel = run_constant},
    {.name = "Identity",
     .infer = [](Inference& call) { call.set_output(0, call.input(0)); },
     .kernel = [](Evaluation& call) { call.set_output(0, *call.inputs[0]); },
     .elementwise = true,
     .only_reshapes = true,
     .moves = kFirstInput},
});

}  // namespace

OpFamily constant_ops() { return kOps; }

}  // namespace lathe
