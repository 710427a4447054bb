// A folder of files that lasts as long as a test.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>

#include "support/error.h"
#include "support/output_file.h"

namespace lathe {

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "graphlathe-XXXXXX") {
    LATHE_ASSERT(mkdtemp(path_.data()));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  void write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
    write_file(*native_system(), *this / name, content);
  }
  std::string read(const std::string& name) const { return read_all(*native_system()->open(*this / name)); }
  void link(const std::string& name, const std::string& target) const {
    std::filesystem::create_symlink(target, *this / name);
  }
  // Sorted, with spaces between them.
  std::string names() const {
    std::set<std::string> sorted;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) sorted.insert(entry.path().filename());
    return join(sorted, " ");
  }

 private:
  std::string path_;
};

}  // namespace lathe
