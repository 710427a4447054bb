#include "golden.h"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "support/error.h"

namespace lathe {
namespace {

const std::string kBetweenCases = "# ---\n";
const std::string kBeforeOutput = "# expected:\n";

std::vector<std::string> split(const std::string& text, const std::string& separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + separator.size()) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

std::vector<std::string> read_cases(const std::filesystem::path& path) {
  std::stringstream content;
  content << std::ifstream(path).rdbuf();
  return split(content.str(), kBetweenCases);
}

void check_file(const std::filesystem::path& path, const std::function<std::string(const std::string&)>& produce) {
  const bool update = std::getenv("UPDATE_GOLDENS") != nullptr;
  std::vector<std::string> regenerated;
  for (const std::string& one : read_cases(path)) {
    const std::vector<std::string> halves = split(one, kBeforeOutput);
    INFO(path.string() << ", case " << regenerated.size() + 1 << ":\n" << halves[0]);
    std::string output = halves.size() > 1 ? halves[1] : "";
    const std::string expected = output;
    CHECK_NOTHROW(output = produce(halves[0]));
    if (!update) CHECK(output == expected);
    regenerated.push_back(halves[0] + kBeforeOutput + output);
  }
  if (update) std::ofstream(path) << join(regenerated, kBetweenCases);
}

}  // namespace

void check_goldens(const std::string& folder, const std::function<std::string(const std::string&)>& produce) {
  const char* filter = std::getenv("GOLDEN");
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".onnxtxt") paths.insert(entry.path());
  }
  if (filter) std::erase_if(paths, [&](const std::filesystem::path& path) { return !path.string().contains(filter); });
  if (paths.empty()) FAIL("no .onnxtxt file in " << folder << " matches GOLDEN=" << (filter ? filter : ""));
  for (const auto& path : paths) check_file(path, produce);
}

std::vector<std::string> golden_inputs(const std::string& path) {
  std::vector<std::string> inputs = read_cases(path);
  for (std::string& one : inputs) one = split(one, kBeforeOutput)[0];
  return inputs;
}

std::vector<std::string> directive(const std::string& input, std::string_view key) {
  const std::string start = lathe::format("# {}: ", key);
  std::vector<std::string> words;
  for (const std::string& line : split(input, "\n")) {
    if (!line.starts_with(start)) continue;
    for (const std::string& word : split(line.substr(start.size()), ", ")) words.push_back(word);
  }
  return words;
}

}  // namespace lathe
