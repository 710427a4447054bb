// The size at fault is found by trial: one after another is left open, until the conflict is gone.
#include "passes/given_shapes.h"

#include <optional>
#include <utility>

#include "analysis/infer.h"

namespace lathe {
namespace {

std::optional<Conflict> first_conflict(Model& model) {
  Analyzer analyzer(model);
  analyzer.infer_model();
  for (const auto& [id, conflict] : analyzer.conflicts()) {
    if (conflict.is_certain) return conflict;
  }
  return std::nullopt;
}

bool fails_at(Model& model, const Node& node) {
  const auto conflict = first_conflict(model);
  return conflict && conflict->node == &node;
}

bool fails_as_declared(Model& model, std::span<GivenShape> given, const Node& node) {
  // An input that is given twice has its declaration in the first entry.
  for (size_t i = given.size(); i-- > 0;) std::swap(*given[i].input->annotation.type, given[i].declared);
  const bool fails = fails_at(model, node);
  for (GivenShape& shape : given) std::swap(*shape.input->annotation.type, shape.declared);
  return fails;
}

void add_cause(Error& error, const std::string& more) { error.cause += (error.cause.empty() ? "" : "; ") + more; }

// Throws if the size that the user gave for this axis causes the conflict.
void blame_axis(Model& model, const GivenShape& given, size_t axis, const Conflict& conflict) {
  Value& input = *given.input;
  auto& size = (*input.annotation.type->shape)[axis].size;
  const auto* declared = given.declared.shape ? std::get_if<int64_t>(&(*given.declared.shape)[axis].size) : nullptr;
  if (!std::holds_alternative<int64_t>(size)) return;
  const int64_t number = std::get<int64_t>(size);
  if (declared && *declared == number) return;

  size = {};
  const bool is_cause = !fails_at(model, *conflict.node);
  // With the size left open, inference may have learned what it must be.
  const Dim learned = (*input.shape())[axis];
  size = learned.is_constant() ? learned.value() : declared && *declared >= 0 ? *declared : number;
  const bool has_remedy = is_cause && !first_conflict(model);
  const std::string fitting = escape_controls(lathe::format("{}", *believe(*input.annotation.type, input.name).shape));
  size = number;
  if (!is_cause) return;

  Error error = conflict.error;
  add_cause(error,
            lathe::format("this comes from the {} in the shape you gave for input {}", number, quote(input.name)));
  error.remedy = lathe::format("give {} {}, or leave its shape as the model declares it", quote(input.name),
                               has_remedy ? "the shape " + fitting : lathe::format("another size on axis {}", axis));
  throw Error(error);
}

}  // namespace

void check_given_shapes(Model& model, std::span<GivenShape> given) {
  const auto conflict = first_conflict(model);
  if (!conflict) return;
  Error error = conflict->error;
  if (!fails_as_declared(model, given, *conflict->node)) {
    for (const GivenShape& shape : given) {
      const size_t rank = shape.input->annotation.type->shape->size();
      for (size_t axis = 0; axis < rank; ++axis) blame_axis(model, shape, axis, *conflict);
    }
    add_cause(error, "this comes from the input shapes you gave");
    error.remedy = "give other shapes, or leave them as the model declares them";
  }
  throw Error(error);
}

}  // namespace lathe
