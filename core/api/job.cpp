#include "api/job.h"

#include <algorithm>
#include <utility>

#include "analysis/dim_names.h"
#include "formats/onnx/references.h"
#include "ops/registry.h"
#include "passes/precision/ports.h"
#include "text/printer.h"

namespace lathe {
namespace {

// A report is not worth refusing a model for, as one with a malformed Einsum in a function that never runs.
Flops try_count_flops(Model& model) {
  try {
    return count_flops(model);
  } catch (const Error&) {
    return {.uncounted = 1};
  }
}

// An expression over the declared dimension names. Overwrites the inferred types.
Flops count_flops_for_display(Model& model) {
  Analyzer analyzer(model);
  infer_for_display(model, analyzer);
  return try_count_flops(model);
}

std::string warning_of(const FailedRule& failure) {
  const std::string others = failure.count > 1 ? lathe::format(", {} times in all", failure.count) : "";
  return lathe::format("the rule {} failed at {} and was undone{}: {}", quote(failure.rule), quote(failure.at), others,
                       failure.reason);
}

}  // namespace

JobRun::JobRun(Model& model, const Job& job, Print print)
    : model_(model), options_(job.options), extensions_(job.extensions ? job.extensions() : Extensions()) {
  options_.precision.explain = [this](WideNode node) { wide_.push_back(std::move(node)); };
  if (options_.opset && std::cmp_not_equal(*options_.opset, find_opset(model.opsets, "").value_or(0)) &&
      onnx::has_training_info(model)) {
    throw Error("cannot change the opset of a model with training_info", "its graphs are carried over as they are",
                "leave the opset as it is, or export the model without them");
  }
  pipeline_ = extended_pipeline(options_, extensions_);
  reorder(pipeline_, job.order);
  std::vector<std::string> printed;
  for (const std::string& name : job.print_after) printed.push_back(find_pass(name, pipeline_).name);
  options_.rewrite.after_pass = [printed, print = std::move(print)](std::string_view pass, const Model& now) {
    if (std::ranges::contains(printed, pass)) print(lathe::format("# after {}\n{}", pass, print_model(now)));
  };
  report_.before = summarize(model);
  report_.has_entries = options_.rewrite.log_entries;
  run_.emplace(model, options_, pipeline_, [&] {
    if (has_shared_dim_names(model)) report_.flops_before = count_flops_for_display(model);
  });
  if (!has_shared_dim_names(model)) report_.flops_before = try_count_flops(model);
}

std::string JobRun::progress() {
  const PassGroup& group = run_->group();
  const GroupRun& place = run_->place();
  return to_json(Progress{group.passes()[place.index()].name, group.name(), place.round(), place.index(), group.size(),
                          run_->rewrites()});
}

Report JobRun::finish() {
  report_.log = run_->finish();
  report_.after = summarize(model_);
  report_.transposes = explain_transposes(model_);
  if (options_.precision.type != DataType::Undefined) report_.float32 = std::move(wide_);
  if (options_.target) report_.illegal = find_illegal(model_, *options_.target, options_.narrow);
  if (const int64_t opset = find_opset(model_.opsets, "").value_or(0); opset > newest_opset()) {
    report_.log.warnings.push_back(lathe::format(
        "opset {} is newer than {}, the last that Graphlathe knows, so the model's standard ops were left as they are",
        opset, newest_opset()));
  }
  // After everything that relies on the inferred types.
  report_.flops_after = has_shared_dim_names(model_) ? count_flops_for_display(model_) : try_count_flops(model_);
  report_.failed_rules = *extensions_.failures;
  for (const FailedRule& failure : report_.failed_rules) report_.log.warnings.push_back(warning_of(failure));
  return std::move(report_);
}

Report run_job(Model& model, const Job& job, const Print& print) { return JobRun(model, job, print).finish(); }

RoundingModel get_allowed_rounding(const Options& options) { return {options.precision.type, options.narrow}; }

Model as_reference(Model model, const Job& job) {
  job.options.host_ops.bind_ops(model);
  change_interface(model, job.options.interface);
  attach_host_ops(model, job.options.host_ops);
  if (job.options.precision.converts_interface) {
    Rewriter rw(model);
    precision::retype_interface("retype-interface", job.options.precision.type, rw);
  }
  return model;
}

}  // namespace lathe
