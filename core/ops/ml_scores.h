// The inputs, scores and labels of the predictors of ai.onnx.ml. Where the standard is silent, as it is on binary
// classifiers, they follow ONNX Runtime.
#pragma once

#include <span>
#include <string_view>

#include "kernels/doubles.h"
#include "ops/op.h"

namespace lathe {

// Sets the shape of an output that has `width` scores for each example.
void set_score_shape(Inference& call, size_t output, Dim width);
// Sets the type and shape of the first output, and returns the number of classes.
int64_t infer_labels(Inference& call, std::string_view integer_labels);

// The first input, rounded to `type`, as rows of features.
struct Examples {
  Examples(const Evaluation& call, DataType type);

  std::span<const double> get_row(int64_t index) const {
    return std::span(values).subspan(index * feature_count, feature_count);
  }

  int64_t count, feature_count;
  Doubles values;
};

// An attribute that lists floats, or its form as a tensor. Empty if the op has neither.
Doubles get_floats(const Operation& op, std::string_view name);

double logistic(double x);

// How a binary classifier with one score `s` derives the score of its first class.
enum class FirstClassScore : uint8_t {
  None,
  Complement,  // 1 - s
  Negation,    // -s
};

// Applies the op's post_transform to the scores of one example, and appends them to `output`.
void append_scores(const Operation& op, Doubles scores, Doubles& output,
                   FirstClassScore first_class = FirstClassScore::None);

// Sets the first output to the label at each of `class_indices`.
void set_labels(Evaluation& call, std::string_view integer_labels, const Ints& class_indices);
// Sets an output from what `append_scores` collected. An `Error` if that does not fill it.
void set_scores(Evaluation& call, size_t output, const Doubles& scores);

}  // namespace lathe
