// The linear models and support vector machines of ai.onnx.ml.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/portable_math.h"
#include "ops/kernel_support.h"
#include "ops/ml.h"
#include "ops/ml_scores.h"

namespace lathe {
namespace {

constexpr std::string_view kIntegerLabels = "classlabels_ints";

double dot(std::span<const double> a, const double* b) { return std::inner_product(a.begin(), a.end(), b, 0.0); }

int64_t find_largest(const Doubles& values) { return std::ranges::max_element(values) - values.begin(); }

// A list attribute that must have `count` elements.
Doubles get_exact_floats(const Operation& op, std::string_view name, int64_t count) {
  Doubles values = get_floats(op, name);
  if (std::ssize(values) != count) fail("{} has {} elements, but must have {}", name, values.size(), count);
  return values;
}

// The product of `example` with each row of `coefficients`, added to the row's intercept.
Doubles compute_linear_scores(std::span<const double> example, const Doubles& coefficients, Doubles intercepts) {
  for (size_t i = 0; i < intercepts.size(); ++i)
    intercepts[i] += dot(example, coefficients.data() + i * example.size());
  return intercepts;
}

void infer_linear_classifier(Inference& call) {
  const int64_t classes = infer_labels(call, kIntegerLabels), rows = list_length<float>(call.op, "intercepts");
  // One row of coefficients may serve two classes.
  set_score_shape(call, 1, rows == classes || (rows == 1 && classes == 2) ? classes : Dim());
}

void run_linear_classifier(Evaluation& call) {
  const Examples examples(call, DataType::Float);
  const Doubles intercepts = get_floats(call.op, "intercepts");
  if (call.output_dims(1)[1] < 2) fail("LinearClassifier cannot be run with fewer than two classes");
  const Doubles coefficients =
      get_exact_floats(call.op, "coefficients", std::ssize(intercepts) * examples.feature_count);
  Ints classes;
  Doubles output;
  for (int64_t row = 0; row < examples.count; ++row) {
    const Doubles scores = compute_linear_scores(examples.get_row(row), coefficients, intercepts);
    classes.push_back(scores.size() > 1 ? find_largest(scores) : scores[0] > 0 ? 1 : 0);
    append_scores(call.op, scores, output, FirstClassScore::Complement);
  }
  set_labels(call, kIntegerLabels, classes);
  set_scores(call, 1, output);
}

void run_linear_regressor(Evaluation& call) {
  const Examples examples(call, DataType::Float);
  const int64_t targets = count_attribute(call.op, "targets");
  const Doubles coefficients = get_exact_floats(call.op, "coefficients", targets * examples.feature_count);
  const Doubles intercepts =
      call.op.has("intercepts") ? get_exact_floats(call.op, "intercepts", targets) : zero_doubles({targets});
  Doubles output;
  for (int64_t row = 0; row < examples.count; ++row) {
    append_scores(call.op, compute_linear_scores(examples.get_row(row), coefficients, intercepts), output);
  }
  set_scores(call, 0, output);
}

class SupportVectors {
 public:
  SupportVectors(const Operation& op, int64_t count, int64_t feature_count)
      : count_(count),
        kernel_(choice_of(op, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"})),
        parameters_(op.has("kernel_params") ? get_exact_floats(op, "kernel_params", 3) : Doubles(3)),
        vectors_(get_exact_floats(op, "support_vectors", element_count(Ints{count, feature_count}))) {}

  // The kernel function of `example` and each support vector.
  Doubles evaluate_kernel(std::span<const double> example) const {
    const double gamma = parameters_[0], offset = parameters_[1], degree = parameters_[2];
    Doubles values(static_cast<size_t>(count_));
    const double* element = vectors_.data();
    for (double& value : values) {
      for (const double feature : example) {
        value += kernel_ == kRbf ? (feature - *element) * (feature - *element) : feature * *element;
        ++element;
      }
      if (kernel_ == kRbf) value = math::exp(-gamma * value);
      if (kernel_ == kPolynomial) value = math::pow(gamma * value + offset, degree);
      if (kernel_ == kSigmoid) value = math::tanh(gamma * value + offset);
    }
    return values;
  }

 private:
  enum Kernel : uint8_t { kLinear, kPolynomial, kRbf, kSigmoid };

  int64_t count_;
  size_t kernel_;
  Doubles parameters_, vectors_;
};

// As in ONNX Runtime, post_transform has no effect.
void run_svm_regressor(Evaluation& call) {
  const Examples examples(call, DataType::Float);
  const int64_t vector_count = call.op.integer("n_supports");
  const SupportVectors vectors(call.op, vector_count, examples.feature_count);
  const Doubles coefficients =
      get_exact_floats(call.op, "coefficients", vector_count > 0 ? vector_count : examples.feature_count);
  const double intercept = get_exact_floats(call.op, "rho", 1)[0];
  Doubles output;
  for (int64_t row = 0; row < examples.count; ++row) {
    const auto example = examples.get_row(row);
    const double score =
        intercept + dot(coefficients, vector_count > 0 ? vectors.evaluate_kernel(example).data() : example.data());
    output.push_back(!call.op.flag("one_class") ? score : score > 0 ? 1 : -1);
  }
  set_scores(call, 0, output);
}

// Class probabilities from `pairwise[i * count + j]`, the probability of class i given i or j, by the second method of
// Wu, Lin and Weng (2004). It stops where LIBSVM does, well before convergence, so the iteration is part of the result.
Doubles couple_probabilities(const Doubles& pairwise, size_t count) {
  constexpr int kMaxIterations = 100;
  const double tolerance = 0.005 / static_cast<double>(count);
  Doubles matrix(count * count), probabilities(count, 1 / static_cast<double>(count));
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < count; ++j) {
      matrix[i * count + i] += pairwise[j * count + i] * pairwise[j * count + i];
      matrix[i * count + j] -= pairwise[j * count + i] * pairwise[i * count + j];
    }
  }
  // The gradient of the quadratic form, less its mean under the probabilities. Zero at the optimum.
  const auto compute_residuals = [&] {
    Doubles residuals = compute_linear_scores(probabilities, matrix, Doubles(count));
    add_per_channel(residuals, Doubles{-dot(probabilities, residuals.data())}, 1);
    return residuals;
  };
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    if (std::ranges::all_of(compute_residuals(), [&](double residual) { return std::abs(residual) < tolerance; }))
      break;
    for (size_t i = 0; i < count; ++i) {
      const double step = -compute_residuals()[i] / matrix[i * count + i];
      probabilities[i] += step;
      for (double& probability : probabilities) probability /= 1 + step;
    }
  }
  return probabilities;
}

bool has_support_vectors(const Operation& op) {
  return std::ranges::any_of(op.integers("vectors_per_class"), [](int64_t count) { return count != 0; });
}

// With support vectors and without probabilities, there is a score for each pair of classes.
void infer_svm_classifier(Inference& call) {
  const int64_t classes = infer_labels(call, kIntegerLabels);
  const bool is_pairwise = has_support_vectors(call.op) && list_length<float>(call.op, "prob_a") == 0 && classes > 2;
  set_score_shape(call, 1, classes < 2 ? Dim() : is_pairwise ? classes * (classes - 1) / 2 : classes);
}

void classify_linearly(const Operation& op, const Examples& examples, int64_t class_count, Ints& classes,
                       Doubles& output) {
  const Doubles coefficients = get_exact_floats(op, "coefficients", class_count * examples.feature_count),
                rho = get_floats(op, "rho");
  if (rho.empty() || coefficients.empty()) fail("rho and coefficients must not be empty");
  const bool has_threshold = class_count == 2 && list_length<float>(op, "prob_a") == 0;
  const bool has_negative_weight = std::ranges::min(coefficients) < 0;
  for (int64_t row = 0; row < examples.count; ++row) {
    const Doubles scores = compute_linear_scores(examples.get_row(row), coefficients, Doubles(class_count, rho[0]));
    const int64_t best = find_largest(scores);
    // Of two classes, ONNX Runtime picks the second whenever either score passes the threshold.
    classes.push_back(has_threshold && (has_negative_weight ? scores[best] > 0 : scores[best] >= 0.5) ? 1 : best);
    append_scores(op, scores, output);
  }
}

// One classifier for each pair of classes casts a vote.
void classify_by_votes(const Operation& op, const Examples& examples, int64_t class_count, Ints& classes,
                       Doubles& output) {
  const Ints sizes = op.integers("vectors_per_class");
  if (std::ssize(sizes) != class_count || std::ranges::min(sizes) < 0 || std::ranges::max(sizes) > INT32_MAX) {
    fail("vectors_per_class is {}, but must have a count for each of {} classes", sizes, class_count);
  }
  Ints starts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  const int64_t vector_count = starts.back(), pair_count = class_count * (class_count - 1) / 2;
  const Doubles coefficients = get_exact_floats(op, "coefficients", (class_count - 1) * vector_count);
  const SupportVectors vectors(op, vector_count, examples.feature_count);
  const Doubles rho = get_exact_floats(op, "rho", pair_count);
  const bool has_probabilities = list_length<float>(op, "prob_a") > 0;
  const Doubles slopes = get_exact_floats(op, "prob_a", has_probabilities ? pair_count : 0);
  const Doubles offsets = get_exact_floats(op, "prob_b", std::ssize(slopes));
  const auto first_class =
      op.text("post_transform") == "NONE" ? FirstClassScore::Negation : FirstClassScore::Complement;
  for (int64_t row = 0; row < examples.count; ++row) {
    const Doubles kernels = vectors.evaluate_kernel(examples.get_row(row));
    const auto sum_class = [&](int64_t index, int64_t coefficient_row) {
      return dot(std::span(kernels).subspan(starts[index], sizes[index]),
                 coefficients.data() + coefficient_row * vector_count + starts[index]);
    };
    Doubles scores, votes(class_count), pairwise(class_count * class_count);
    for (int64_t i = 0; i < class_count; ++i) {
      for (int64_t j = i + 1; j < class_count; ++j) {
        const size_t pair = scores.size();
        scores.push_back(sum_class(i, j - 1) + sum_class(j, i) + rho[pair]);
        ++votes[scores[pair] > 0 ? i : j];
        if (!has_probabilities) continue;
        pairwise[i * class_count + j] =
            std::clamp(logistic(-scores[pair] * slopes[pair] - offsets[pair]), 1e-7, 1 - 1e-7);
        pairwise[j * class_count + i] = 1 - pairwise[i * class_count + j];
      }
    }
    classes.push_back(find_largest(votes));
    append_scores(op, has_probabilities ? couple_probabilities(pairwise, class_count) : scores, output, first_class);
  }
}

void run_svm_classifier(Evaluation& call) {
  const int64_t class_count = Labels(call.op, "classlabels_strings", kIntegerLabels).count;
  if (class_count < 2) fail("SVMClassifier cannot be run with fewer than two classes");
  Ints classes;
  Doubles output;
  (has_support_vectors(call.op) ? classify_by_votes : classify_linearly)(call.op, Examples(call, DataType::Float),
                                                                         class_count, classes, output);
  set_labels(call, kIntegerLabels, classes);
  set_scores(call, 1, output);
}

constexpr auto kOps = std::to_array<OpDef>({
    ml_op("LinearClassifier", infer_linear_classifier, run_linear_classifier),
    ml_op(
        "LinearRegressor", [](Inference& call) { set_score_shape(call, 0, call.op.integer("targets")); },
        run_linear_regressor),
    ml_op("SVMClassifier", infer_svm_classifier, run_svm_classifier),
    ml_op(
        "SVMRegressor", [](Inference& call) { set_score_shape(call, 0, 1); }, run_svm_regressor),
});

}  // namespace

OpFamily ml_predictor_ops() { return kOps; }

}  // namespace lathe
