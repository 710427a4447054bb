// Runs a model on the CPU.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "ir/model.h"
#include "runtime/profile.h"
#include "runtime/rounding_model.h"
#include "tensor/datum.h"

namespace lathe {

struct RunOptions {
  // Random ops draw from one stream in the order in which they run, which passes keep.
  uint64_t seed = 0;
  // Zero asks for one for each processor. WebAssembly always has one.
  int threads = 1;
  // Node by node with the plain kernels: slow, but the same bits on every platform.
  bool plain = false;
  bool profile = false;
  // With `plain`: sees the inputs and outputs of each node that has run. An omitted one is `None`.
  std::function<void(const Node&, const std::vector<Datum>&, const std::vector<Datum>&)> watch = {};
  // Inputs of the main graph whose defaults are not used. `run` takes their data after that of the required inputs.
  Values overridden_inputs = {};
};

// The model must outlive the executor and stay unchanged. The first run with each set of input shapes makes a plan,
// which later runs use again.
class Executor {
 public:
  explicit Executor(const Model& model, RunOptions options = {});
  ~Executor();

  // Takes one datum for each of `required_inputs`. Throws an `Error` that names the node which cannot run.
  std::vector<Datum> run(const std::vector<Datum>& inputs);
  // As `run`, with a random error on each input and on each result that is rounded. Values that follow from constants
  // and shapes alone stay exact. Shares the packed weights with `run`.
  std::vector<Datum> run_perturbed(std::vector<Datum> inputs, const Perturbation& perturbation);

  // With `RunOptions::profile`: the time of the nodes in all runs so far, in the order in which they first ran.
  // Planning is not counted.
  const std::vector<NodeTime>& profile() const;

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace lathe
