#include "exercise.h"

#include <functional>
#include <new>
#include <optional>

#include "api/inspection.h"
#include "api/job.h"
#include "budget.h"
#include "formats/onnx.h"
#include "passes/target/table.h"
#include "runtime/compare/input_values.h"
#include "runtime/executor.h"
#include "runtime/fit.h"
#include "support/error.h"
#include "text/printer.h"

namespace lathe {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr Budget::Limits kReading{.plausible_block = 64 * kMebibyte};
// One fold may make 2^26 elements of 16 bytes. Such a fold is sound, but too slow to wait for.
constexpr Budget::Limits kOptimizing{.plausible_block = 2048 * kMebibyte, .affordable_block = kMebibyte};
// A model may rightly ask for any amount of memory, or loop for ever.
constexpr Budget::Limits kRunning{.affordable_block = kMebibyte / 4, .blocks = 200'000};

// Whether `step` ended within its budget, and without a refusal.
bool attempt(Budget::Limits limits, const std::function<void()>& step) {
  try {
    const Budget budget(limits);
    step();
    return true;
  } catch (const Error&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

// The size of the input chooses, so that inputs stay plain model files.
Job job_for(size_t size) {
  Job job;
  job.options.rewrite.log_entries = size % 4 == 1;
  if (size % 4 == 2) job.options.precision.type = DataType::Float16;
  if (size % 8 == 3) job.options.target = std::make_shared<Target>(*shipped_target("ort-webgpu"));
  if (size % 8 == 7) job.options.opset = 21;
  return job;
}

std::optional<Ints> small_dims(const Value& input) {
  const Abstract type = declared_type(input);
  if (!type.shape) return std::nullopt;
  Ints dims;
  for (const Dim& dim : *type.shape) dims.push_back(dim.is_constant() ? dim.value() : 2);
  return dims;
}

void run(Model& model) {
  for (const bool plain : {false, true}) {
    attempt(kRunning, [&] {
      std::vector<Datum> inputs;
      for (const Value* input : required_inputs(*model.graph))
        inputs.push_back(make_input(*input, small_dims(*input), {}));
      Executor(model, {.plain = plain}).run(inputs);
    });
  }
}

void require_readable(std::string written) {
  try {
    read_onnx(memory_source(std::move(written)), {});
  } catch (const Error& error) {
    throw InternalError("the result cannot be read back: " + to_string(error));
  }
}

}  // namespace

void exercise(Reader read, std::span<const uint8_t> bytes) {
  const SourcePtr source = memory_source(std::string(text_of(std::as_bytes(bytes))));
  std::optional<Model> model;
  if (!attempt(kReading, [&] { model = read(source); })) return;
  if (!attempt(kOptimizing, [&] { to_json(inspect(*model)); })) return;
  run(*model);

  StringSink written;
  const bool is_written = attempt(kOptimizing, [&] {
    model = read(source);
    to_json(run_job(*model, job_for(bytes.size()), {}));
    write_onnx(*model, written);
  });
  if (!is_written) return;
  require_readable(written.take());
  attempt(kOptimizing, [&] { print_model(*model); });
}

SourcePtr any_data_file(const std::string& /*location*/) { return memory_source(std::string(4096, '\1')); }

}  // namespace lathe
