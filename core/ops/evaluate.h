// Applying one op's record: to abstract values, or to data.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ops/op.h"

namespace lathe {

// Checks the input types against the schema and runs the inference rule. Omitted inputs are null.
std::vector<Abstract> infer(const Operation& op, std::span<const Abstract* const> inputs, size_t output_count,
                            InferenceHost& host);

// Runs the plain kernel, given what `infer` found for these inputs.
std::vector<Datum> run_kernel(const Operation& op, std::span<const Datum* const> inputs,
                              std::span<const Abstract> inferred, EvaluationHost& host);

// Both in turn. Throws an `Error` if the op cannot run or the inputs do not suit it.
std::vector<Datum> evaluate(const Operation& op, std::span<const Datum* const> inputs, size_t output_count,
                            EvaluationHost& host);

// The same two steps on tensors, without an analysis or an executor. An omitted input is `Tensor()`.
std::vector<Abstract> infer_on_tensors(const Operation& op, std::span<const Tensor> inputs, size_t output_count);
std::vector<Tensor> run_on_tensors(const Operation& op, std::span<const Tensor> inputs,
                                   std::span<const Abstract> inferred);

// The first output of a standard op at the newest opset, for kernels and passes that are made of other ops. An
// omitted input is `Tensor()`.
Tensor apply(std::string_view op_type, const std::vector<Tensor>& inputs, Attributes attributes = {});

}  // namespace lathe
