// Opens a model's file and those of its data files that it may read.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "formats/formats.h"
#include "formats/model_file.h"
#include "support/error.h"
#include "support/path.h"

namespace lathe {
namespace {

// Some models have a file for each of thousands of tensors, and macOS lets a process open 256.
constexpr size_t kMostOpenFiles = 64;

// A file that is open only while it is being read.
class ClosedFile final : public Source {
 public:
  ClosedFile(System& system, std::string path, uint64_t size) : system_(system), path_(std::move(path)), size_(size) {}

  uint64_t size() const override { return size_; }

  void read(uint64_t offset, MutableBytes out) const override {
    const SourcePtr file = system_.open(path_);
    if (file->size() != size_) file_error("read", path_, "it has changed since the model was read");
    file->read(offset, out);
  }

 private:
  System& system_;
  std::string path_;
  uint64_t size_;
};

[[noreturn]] void throw_outside(const std::string& location) {
  throw Error(lathe::format("the data file {} is outside the model's folder", quote(location)),
              "a model that could name any file could copy private ones into the output",
              "move the data into the model's folder, and name it by a relative path");
}

// A model that was saved on Windows names a subfolder with a backslash.
std::string with_slashes(std::string location) {
  std::ranges::replace(location, '\\', '/');
  return location;
}

class DataFolders {
 public:
  DataFolders(System& system, const std::string& model_path, const std::string& real_model_path)
      : system_(system), folders_{get_real_directory(system, model_path), system.get_parent_path(real_model_path)} {}

  SourcePtr open(const std::string& location) {
    std::string& path = paths_by_location_[location];
    if (path.empty()) path = find(location);
    SourcePtr& source = opened_[path];
    if (source) return source;
    source = system_.open(path);
    if (opened_.size() > kMostOpenFiles) source = std::make_shared<ClosedFile>(system_, path, source->size());
    return source;
  }

  const std::map<std::string, SourcePtr>& opened() const { return opened_; }

 private:
  std::string find(const std::string& location) const {
    if (system_.is_absolute(location) || location.contains('\0')) throw_outside(location);
    for (const std::string& folder : folders_) {
      auto real = system_.real_path(system_.join_path(folder, location));
      if (!real) real = system_.real_path(system_.join_path(folder, with_slashes(location)));
      if (!real) continue;
      if (!is_within(system_, *real, folders_[0]) && !is_within(system_, *real, folders_[1])) throw_outside(location);
      return *real;
    }
    throw Error(lathe::format("the data file {} is missing", quote(location)), "the model keeps weights in that file",
                lathe::format("put it in {}", quote(folders_[0])));
  }

  System& system_;
  std::array<std::string, 2> folders_;
  std::map<std::string, std::string> paths_by_location_;
  std::map<std::string, SourcePtr> opened_;
};

}  // namespace

Model load_model(System& system, const std::string& path) {
  const SourcePtr source = system.open(path);
  const std::string real_path = system.real_path(path).value_or(path);
  DataFolders folders(system, path, real_path);
  Model model = read_model(source, [&](const std::string& location) { return folders.open(location); });
  model.files = {real_path};
  for (const auto& entry : folders.opened()) model.files.push_back(entry.first);
  return model;
}

}  // namespace lathe
