#include "support/path.h"

#include <utility>

namespace lathe {

std::string get_real_directory(System& system, const std::string& path) {
  const std::string parent = system.get_parent_path(path);
  return system.real_path(parent).value_or(parent);
}

std::string follow_links(System& system, std::string path) {
  constexpr int kMaxLinks = 40;  // Linux's limit.
  for (int count = 0; count <= kMaxLinks; ++count) {
    const std::optional<std::string> target = system.read_link(path);
    if (!target) return path;
    path = system.is_absolute(*target) ? *target : system.join_path(get_real_directory(system, path), *target);
  }
  file_error("resolve", path, "Too many levels of symbolic links");
}

bool is_within(System& system, std::string path, const std::string& directory) {
  while (path != directory) {
    std::string parent = system.get_parent_path(path);
    if (parent == path) return false;
    path = std::move(parent);
  }
  return true;
}

std::optional<StandardStream> find_standard_stream(System& system, const std::string& path) {
  const std::optional<FileStatus> status = system.get_status(path);
  if (!status) return std::nullopt;
  for (const auto& [stream, name] :
       {std::pair{StandardStream::Output, "/dev/stdout"}, std::pair{StandardStream::Error, "/dev/stderr"}}) {
    if (const auto other = system.get_status(name); other && other->id == status->id) return stream;
  }
  return std::nullopt;
}

}  // namespace lathe
