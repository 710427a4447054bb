// Ops on values that may be absent. From opset 18 a plain value counts as an optional that is present.
#include <array>

#include "ops/op.h"

namespace lathe {
namespace {

void infer_optional(Inference& call) {
  if (call.has_input(0)) return call.set_output(0, Abstract::optional(call.input(0), 1));
  const Type* type = call.op.get<Type>("type");
  if (!type) fail("an Optional needs an input or a type");
  // The names in a declared shape are not those of the model's inputs.
  const auto number_or_unknown = [](const Dim& dim) { return dim.is_constant() ? dim : Dim(); };
  call.set_output(0, Abstract::optional(map_dims(believe(*type, "type"), number_or_unknown), 0));
}

void run_optional(Evaluation& call) { call.set_output(0, call.has_input(0) ? *call.inputs[0] : Datum()); }

bool is_present(const Evaluation& call) { return call.has_input(0) && call.inputs[0]->kind != Datum::Kind::None; }

void infer_has_element(Inference& call) {
  const Abstract& value = call.input(0);
  const bool is_plain = value.kind != ValueKind::Optional && value.kind != ValueKind::Unknown;
  call.set_output(0, Abstract::of(DataType::Bool, {}, {!call.has_input(0) ? 0 : is_plain ? 1 : value.length}));
}

void run_has_element(Evaluation& call) { call.set_output(0, Tensor::scalar(is_present(call))); }

void infer_get_element(Inference& call) {
  const Abstract& value = call.input(0);
  call.set_output(0, value.kind == ValueKind::Optional ? value.element() : value);
}

void run_get_element(Evaluation& call) {
  if (!is_present(call)) fail("the optional is empty");
  call.set_output(0, *call.inputs[0]);
}

constexpr auto kOps = std::to_array<OpDef>({
    {.name = "Optional", .infer = infer_optional, .kernel = run_optional},
    {.name = "OptionalHasElement", .infer = infer_has_element, .kernel = run_has_element},
    {.name = "OptionalGetElement", .infer = infer_get_element, .kernel = run_get_element},
});

}  // namespace

OpFamily optional_ops() { return kOps; }

}  // namespace lathe
