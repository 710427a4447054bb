#include "fuzz/properties.h"

#include <algorithm>
#include <map>

#include "formats/formats.h"
#include "formats/onnx.h"
#include "fuzz/tracer.h"
#include "ir/verify.h"
#include "passes/optimize.h"
#include "runtime/compare/difference.h"
#include "runtime/executor.h"
#include "runtime/fit.h"
#include "tensor/convert.h"
#include "text/parser.h"

namespace lathe::fuzz {
namespace {

using Data = std::vector<Datum>;

constexpr double kTolerance = 1e-3;
// Far more than any of these graphs needs, so that a pass which never ends is a fault like any other.
constexpr uint64_t kMaxRewrites = 2000;

struct Run {
  Data inputs;
  Data outputs;
};

// Holds what was inferred against what a run gives.
class Witness {
 public:
  Witness(const Model& model, const Data& inputs) : graph_(*model.graph) {
    const std::vector<Abstract> types = get_input_types(model);
    for (size_t i = 0; i < inputs.size(); ++i) agrees(types[i], inputs[i], true);
  }

  void observe(const Value& value, const Datum& datum) {
    // Within a loop, a symbol may stand for another size on each trip.
    if (complaint.empty() && !agrees(value.abstract, datum, &value.graph() == &graph_)) {
      complaint = lathe::format("{} was inferred as {} {} but is {}", quote(value.name), value.abstract,
                                value.abstract.elements().value_or(Dims()), Abstract::of(datum));
    }
  }

  std::string complaint;

 private:
  bool agrees(const Dim& dim, int64_t actual, bool may_bind) {
    if (!dim.is_known()) return true;
    if (dim.is_constant()) return dim.value() == actual;
    if (const Symbol* symbol = dim.as_symbol(); symbol && may_bind)
      sizes_.try_emplace({symbol->id, symbol->name}, actual);
    const Dim found = substitute(dim, [&](const Symbol& symbol) {
      const auto size = sizes_.find({symbol.id, symbol.name});
      return size == sizes_.end() ? std::nullopt : std::optional<Dim>(size->second);
    });
    return !never_equal(found, actual) && actual >= dim.bounds().low && actual <= dim.bounds().high;
  }

  bool agree(const Dims& dims, const Ints& actual, bool may_bind) {
    if (dims.size() != actual.size()) return false;
    for (size_t i = 0; i < dims.size(); ++i) {
      if (!agrees(dims[i], actual[i], may_bind)) return false;
    }
    return true;
  }

  bool agrees(const Abstract& known, const Datum& datum, bool may_bind) {
    if (known.kind == ValueKind::Sequence) {
      for (size_t i = 0; i < datum.items.size(); ++i) {
        if (!agrees(known.element(), datum.items[i], false)) return false;
        if (known.items && !agrees(known.items->at(i), datum.items[i], false)) return false;
      }
      return datum.kind == Datum::Kind::Sequence && agrees(known.length, std::ssize(datum.items), may_bind);
    }
    if (!known.is_tensor()) return true;
    const Tensor& tensor = datum.tensor;
    if (!tensor || (known.dtype != DataType::Undefined && known.dtype != tensor.dtype())) return false;
    if (known.shape && !agree(*known.shape, tensor.dims(), may_bind)) return false;
    if (known.constant && !known.constant.shares_elements_with(tensor))
      return measure(known.constant, datum, {.smallest_scale = 1}).error <= kTolerance;
    return !known.symbolic || agree(*known.symbolic, to_integers(tensor), may_bind);
  }

  const Graph& graph_;
  std::map<std::pair<uint64_t, std::string>, int64_t> sizes_;
};

void require_same(const Graph& graph, const Run& run, const Data& outputs) {
  if (outputs.size() != run.outputs.size()) fail("there are now {} outputs", outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Difference difference = measure(run.outputs[i], outputs[i], {.smallest_scale = 1});
    if (difference.error > kTolerance) fail("output {}: {}", quote(graph.outputs()[i]->name), difference.detail);
  }
}

void require_settled(const Log& log) {
  if (log.rewrites >= kMaxRewrites) fail("the rewriting does not end");
  if (!log.warnings.empty()) throw Error(log.warnings[0]);
}

// Whether the run is outside the assumptions of docs/shapes.md: a pool over an empty axis, or a Reshape that copies a
// size while another of its target is 0 too.
bool breaks_assumption(const Value& value, const Datum& datum, const Tracer& tracer) {
  const Node* node = value.producer();
  if (!node) return false;
  if (node->op_type.ends_with("Pool"))
    return std::ranges::contains(std::span(tracer[*node->input(0)].tensor.dims()).subspan(2), 0);
  if (!node->is("Reshape") || node->input(1)->abstract.constant) return false;
  const auto zeros = std::ranges::count(to_integers(tracer[*node->input(1)].tensor), 0);
  return zeros > 1 && std::ranges::count(datum.tensor.dims(), 0) < zeros;
}

std::string to_bytes(const Model& model) {
  StringSink sink;
  write_onnx(model, sink);
  return sink.take();
}

std::string interface_of(const Graph& graph) {
  std::string text;
  for (const Value* input : graph.inputs()) text += lathe::format("{} {}, ", declared_type(*input), input->name);
  for (const Value* output : graph.outputs()) text += " " + output->name;
  return text;
}

// Each check throws if its property fails. `fault` then names the property, and the run if there was one.
class Checker {
 public:
  Checker(const std::string& text, const std::vector<PassGroup>& pipeline, const std::string& only)
      : text_(text), pipeline_(pipeline), only_(only) {}

  void check() {
    Model model = parse_model(text_);
    interface_ = interface_of(*model.graph);
    fault.property = "inference";
    record_runs(model);
    if (runs_.empty()) return;
    if (begin("executor")) check_executor(model);
    check_each_pass(std::move(model));
    if (begin("pipeline") || begin("idempotence")) check_pipeline();
  }

  Fault fault;

 private:
  bool begin(const std::string& property) {
    fault = {property};
    return only_.empty() || only_ == property;
  }

  void name_run(const Run& run) {
    fault.detail = "on";
    for (const Datum& input : run.inputs) fault.detail += " " + to_string(input.tensor);
    fault.detail += ": ";
  }

  void record_runs(Model& model) {
    Analyzer analyzer(model);
    analyzer.infer_model();
    for (int trial = 0; trial < kTrials; ++trial) {
      Run run;
      for (const Value* input : model.graph->inputs()) run.inputs.emplace_back(sample(*input, trial));
      Witness witness(model, run.inputs);
      Tracer tracer;
      tracer.observe = [&](const Value& value, const Datum& datum) {
        if (!is_moderate(datum) || breaks_assumption(value, datum, tracer)) fail("this trial is left out");
        witness.observe(value, datum);
      };
      try {
        run.outputs = tracer.run_graph(*model.graph, run.inputs);
      } catch (const Error&) {
        continue;
      }
      name_run(run);
      analyzer.require_runnable();
      if (!witness.complaint.empty()) throw Error(witness.complaint);
      runs_.push_back(std::move(run));
    }
  }

  void check_executor(const Model& model) {
    Executor executor(model);
    for (const Run& run : runs_) {
      name_run(run);
      require_same(*model.graph, run, executor.run(run.inputs));
    }
  }

  // Also that what the rewriter has kept of the inferred facts is true.
  void check_results(const Model& model) {
    verify(model);
    if (interface_of(*model.graph) != interface_) fail("the interface became {}", interface_of(*model.graph));
    for (const Run& run : runs_) {
      Witness witness(model, run.inputs);
      Tracer tracer;
      tracer.observe = [&](const Value& value, const Datum& datum) { witness.observe(value, datum); };
      name_run(run);
      require_same(*model.graph, run, tracer.run_graph(*model.graph, run.inputs));
      if (!witness.complaint.empty()) throw Error(witness.complaint);
    }
  }

  // Most passes change nothing, and leave the model to the next.
  void check_each_pass(Model model) {
    std::optional<Rewriter> rw(std::in_place, model, options_.rewrite);
    for (const PassGroup& group : pipeline_) {
      for (const Pass& pass : group.passes()) {
        if (!begin(pass.name)) continue;
        if (!rw) {
          model = parse_model(text_);
          rw.emplace(model, options_.rewrite);
        }
        if (!run_pass(pass, *rw)) continue;
        require_settled(rw->log());
        check_results(model);
        rw.reset();
      }
    }
  }

  void check_pipeline() {
    fault = {"pipeline"};
    Model model = parse_model(text_);
    require_settled(optimize(model, options_, pipeline_));
    check_results(model);
    if (!begin("idempotence")) return;
    const std::string once = to_bytes(model);
    Model again = read_model(memory_source(once), {});
    std::string rules;
    for (const auto& [rule, count] : optimize(again, options_, pipeline_).rewrites_by_rule) rules += " " + rule;
    if (to_bytes(again) != once) fail("optimizing again changes the model:{}", rules);
  }

  const std::string& text_;
  const std::vector<PassGroup>& pipeline_;
  const std::string& only_;
  Options options_{.rewrite = {.max_rewrites = kMaxRewrites}};
  std::string interface_;
  std::vector<Run> runs_;
};

}  // namespace

std::optional<Fault> find_fault(const std::string& text, const std::vector<PassGroup>& pipeline,
                                const std::string& only) {
  Checker checker(text, pipeline, only);
  try {
    checker.check();
    return std::nullopt;
  } catch (const Error& error) {
    checker.fault.detail += to_string(error);
  } catch (const std::exception& error) {
    checker.fault.detail += error.what();
  }
  return checker.fault;
}

}  // namespace lathe::fuzz
