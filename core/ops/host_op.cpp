#include "ops/host_op.h"

#include <algorithm>
#include <array>

#include "ops/registry.h"

namespace lathe {

// A node's `def` points at this, which is how the functions of a plain record reach the callbacks.
struct HostOps::Record : OpDef {
  HostOp op;
  Schema schema;
};

namespace {

// Any number of values of any type.
constexpr std::array kAnything{Parameter{Presence::Variadic, -1, ~0U}};

const HostOp& host_op_of(const Operation& op) { return static_cast<const HostOps::Record*>(op.def)->op; }

// Whatever a callback throws becomes an `Error`, to which the caller adds the node.
template <class Callback>
auto call_out(std::string_view what, size_t output_count, const Callback& callback) {
  decltype(callback()) results;
  const auto failure = [&](std::string_view reason) {
    return Error(lathe::format("its {} failed: {}", what, escape_controls(reason)), {}, "correct the host op");
  };
  try {
    results = callback();
  } catch (const std::exception& thrown) {
    throw failure(thrown.what());
  } catch (...) {
    throw failure("it threw something that is no exception");
  }
  if (results.size() != output_count)
    throw failure(lathe::format("it gave {} results for {} outputs", results.size(), output_count));
  return results;
}

void infer_host_op(Inference& call) {
  const HostOp& op = host_op_of(call.op);
  const auto is_vague = [](const Abstract* input) {
    return input && (input->kind == ValueKind::Unknown || (input->is_tensor() && !input->shape));
  };
  if (!op.infer || std::ranges::any_of(call.inputs, is_vague)) return;
  std::vector<Abstract> results =
      call_out("shape rule", call.outputs.size(), [&] { return op.infer(call.op, call.inputs); });
  // Known contents would let the call be folded away.
  for (size_t i = 0; i < results.size(); ++i) call.set_output(i, broaden(std::move(results[i])));
}

bool contradicts(const Abstract& promised, const Abstract& found) {
  if (promised.kind == ValueKind::Unknown || promised.kind == ValueKind::Optional) return false;
  if (promised.kind != found.kind) return true;
  if (!promised.is_tensor()) return false;
  if (promised.dtype != DataType::Undefined && promised.dtype != found.dtype) return true;
  return promised.shape && found.shape && !std::ranges::equal(*promised.shape, *found.shape, std::not_fn(never_equal));
}

void run_host_op(Evaluation& call) {
  std::vector<Datum> results =
      call_out("callback", call.outputs.size(), [&] { return host_op_of(call.op).run(call.op, call.inputs); });
  for (size_t i = 0; i < results.size(); ++i) {
    if (const Abstract found = Abstract::of(results[i]); contradicts(call.inferred[i], found))
      fail("its callback gave {} for output {}, where its shape rule says {}", found, i, call.inferred[i]);
    call.set_output(i, std::move(results[i]));
  }
}

}  // namespace

void HostOps::add(HostOp op) {
  const auto refuse = [&](std::string cause, std::string remedy) {
    throw Error(lathe::format("cannot add the host op {}", quote(op.name)), std::move(cause), std::move(remedy));
  };
  const size_t dot = op.name.rfind('.');
  if (dot == std::string::npos || dot == 0 || dot + 1 == op.name.size())
    refuse("its name has no domain", "name it as domain.Op, and use that domain in the model");
  const std::string domain = op.name.substr(0, dot);
  if (domain == "ai.onnx" || newest_opset(domain) != 0) refuse("its domain is taken", "use a domain of your own");
  if (!op.run) refuse("it has no callback", "give it one");
  if (std::ranges::any_of(records_, [&](const auto& known) { return known->op.name == op.name; }))
    refuse("there is one of that name already", "add it once");

  const auto record = std::make_shared<Record>();
  record->op = std::move(op);
  record->domain = std::string_view(record->op.name).substr(0, dot);
  record->name = std::string_view(record->op.name).substr(dot + 1);
  record->infer = infer_host_op;
  record->kernel = run_host_op;
  // Like a random op, it may give something else each time, so it is never folded, merged, moved or dropped.
  record->is_random = [](const Node&) { return true; };
  record->schema = {record->domain, record->name, 1, kAnything, kAnything, {}};
  records_.push_back(record);
}

void HostOps::bind_ops(Model& model) const {
  for (const auto& record : records_) {
    const auto bind_node = [&](Node& node) {
      if (node.op_type != record->name || node.domain != record->domain) return;
      if (node.callee || !node.subgraphs().empty()) {
        throw Error(lathe::format("{} cannot be a host op", node),
                    node.callee ? "the model has a function of that name" : "it has a graph as an attribute",
                    "leave it out of the host ops");
      }
      node.schema = &record->schema;
      node.def = record.get();
    };
    for (const Graph* root : model.roots()) for_each_node(*root, bind_node);
  }
}

bool is_host_op(const Operation& op) { return op.def && op.def->kernel == run_host_op; }

}  // namespace lathe
