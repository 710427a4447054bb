// Writes random graphs as text models, for the check that runs them in ONNX Runtime.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

#include "fuzz/draft.h"

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: write_random_graphs DIRECTORY FIRST_SEED COUNT\n";
    return 2;
  }
  const uint64_t first_seed = std::stoull(argv[2]), count = std::stoull(argv[3]);
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    std::ofstream file(std::filesystem::path(argv[1]) / (std::to_string(seed) + ".onnxtxt"));
    if (!(file << lathe::fuzz::generate(seed) << std::flush)) return 1;
  }
}
