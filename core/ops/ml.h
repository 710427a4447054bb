// What the ops of ai.onnx.ml share. Where the standard leaves a shape open, they follow ONNX Runtime.
#pragma once

#include <string_view>

#include "ops/op.h"

namespace lathe {

constexpr OpDef ml_op(std::string_view name, void (*infer)(Inference&), void (*kernel)(Evaluation&) = nullptr) {
  // Thresholds and keys are compared with the inputs, so rounding those changes decisions.
  return {.name = name, .domain = "ai.onnx.ml", .infer = infer, .kernel = kernel, .precision = Precision::Sensitive};
}

// The number of examples in the first input, of which a vector is one.
inline Dim example_count(const Inference& call) {
  return call.input(0).rank() <= 1 && call.input(0).shape ? 1 : call.input(0).dim(0);
}

// The length of an attribute's list of `T`, which is 0 if the op lacks it.
template <class T>
int64_t list_length(const Operation& op, std::string_view name) {
  const auto* list = op.get<std::vector<T>>(name);
  return list ? std::ssize(*list) : 0;
}

// Labels or categories that are given either as strings or as integers.
struct Labels {
  Labels(const Operation& op, std::string_view strings, std::string_view integers)
      : count(list_length<std::string>(op, strings)) {
    if (count > 0) return;
    dtype = DataType::Int64;
    count = list_length<int64_t>(op, integers);
  }

  DataType dtype = DataType::String;
  int64_t count;
};

}  // namespace lathe
