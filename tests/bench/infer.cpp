// Times shape inference, in processor time so that a busy machine matters less: bench_infer MODEL...
#include "analysis/infer.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <span>
#include <vector>

#include "formats/model_file.h"

namespace {

using std::chrono::microseconds;

constexpr size_t kRuns = 51;

std::vector<microseconds> sorted_times(lathe::Model& model) {
  std::vector<microseconds> times(kRuns);
  for (microseconds& time : times) {
    const std::clock_t start = std::clock();
    lathe::infer_shapes(model);
    time = microseconds((std::clock() - start) * 1'000'000 / CLOCKS_PER_SEC);
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

int main(int argc, char** argv) {
  const auto system = lathe::native_system();
  try {
    for (const char* path : std::span(argv + 1, argv + argc)) {
      lathe::Model model = lathe::load_model(*system, path);
      const std::vector<microseconds> times = sorted_times(model);
      system->print(
          lathe::format("{}: {} nodes, median {}, best {}\n", path, model.graph->size(), times[kRuns / 2], times[0]));
    }
  } catch (const lathe::Error& error) {
    system->print_error("error: " + to_string(error) + "\n");
    return 2;
  }
}
