#include "passes/cast_host_results.h"

#include <algorithm>

namespace lathe {
namespace {

Value& plain_cast(Rewriter& rw, Value& result, DataType type) {
  return rw.make("Cast", {&result}, {{"to", static_cast<int64_t>(type)}});
}

// As an output of a graph, or else in value_info. Undefined for anything but a tensor.
DataType declared_dtype(const Value& value) {
  const Annotation* annotation = &value.annotation;
  for (const Use use : value.uses()) {
    if (!use.node->is_return()) continue;
    const Annotation& output = use.node->graph().output_annotations[use.index];
    if (output.type) annotation = &output;
  }
  return annotation->type && annotation->type->kind == ValueKind::Tensor ? annotation->type->dtype
                                                                         : DataType::Undefined;
}

bool needs_cast(const Value* result) {
  if (!result || declared_dtype(*result) == DataType::Undefined || declared_dtype(*result) == result->dtype())
    return false;
  const auto is_that_cast = [&](Use use) {
    return use.node->is("Cast") && use.node->output()->dtype() == declared_dtype(*result);
  };
  return !std::ranges::all_of(result->uses(), is_that_cast);
}

Outcome cast_results(Node& node, const CastFactory& make_cast, Rewriter& rw) {
  std::vector<std::pair<Value*, Value*>> casts;
  rw.insert_before(node.next());
  for (Value* result : node.outputs()) {
    if (needs_cast(result)) casts.emplace_back(result, &make_cast(rw, *result, declared_dtype(*result)));
  }
  if (casts.empty()) return rw.decline("no result is declared with a type that it may lack");
  for (const auto& [result, cast] : casts) {
    // The consumers expect the declared type, and only the Cast sees the one that the shape rule gave.
    const Abstract unconverted = std::exchange(result->abstract, cast->abstract);
    const Outcome outcome = rw.replace(*result, *cast);
    result->abstract = unconverted;
    if (outcome == Outcome::Declined) continue;
    // The declaration goes with the name, so the next visit finds nothing to do.
    cast->annotation = std::exchange(result->annotation, {});
  }
  return Outcome::Rewritten;
}

}  // namespace

Pass cast_host_results(CastFactory make_cast) {
  const auto is_host_result = [](const Value& value, const Match&) { return is_host_op(*value.producer()); };
  const auto rewrite = [factory = make_cast ? std::move(make_cast) : plain_cast](const Match& m, Rewriter& rw) {
    return cast_results(*m.root, factory, rw);
  };
  return {.name = "cast-host-results",
          .summary = "Converts what a host op gives to the type that the model declares",
          .rules = {{"cast-host-result", "A Cast after a callback, once", op("*").where(is_host_result), rewrite}}};
}

void attach_host_ops(Model& model, const HostOps& ops) {
  if (ops.empty()) return;
  ops.bind_ops(model);
  Rewriter rw(model);
  run_pass(cast_host_results(), rw);
}

}  // namespace lathe
