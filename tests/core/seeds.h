// The models of the tests are the fuzz targets' first inputs.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

namespace lathe {

// Saves a model's file for the fuzz target of that name, if LATHE_SEEDS names a folder.
inline void keep_as_seed(std::string_view target, const std::string& file) {
  constexpr size_t kLargest = 8192;
  const char* seeds = std::getenv("LATHE_SEEDS");
  if (!seeds || file.size() > kLargest) return;
  const std::filesystem::path folder = std::filesystem::path(seeds) / target;
  std::filesystem::create_directories(folder);
  std::ofstream(folder / std::to_string(std::hash<std::string>()(file)), std::ios::binary) << file;
}

}  // namespace lathe
