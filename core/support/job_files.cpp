#include "support/job_files.h"

#include "support/error.h"
#include "support/output_file.h"
#include "support/path.h"

namespace lathe {
namespace {

// A file that does not exist yet is identified by its directory and its name. The name is in lower case, because the
// default file systems of Windows and macOS ignore case.
std::string get_new_file_id(System& system, const std::string& path) {
  const std::string target = follow_links(system, path);
  const std::optional<FileStatus> directory = system.get_status(system.get_parent_path(target));
  return directory ? lathe::format("{} {}", directory->id, lower_case(system.get_file_name(target))) : target;
}

}  // namespace

void JobFiles::add_input(const std::string& path, std::string_view role) {
  if (const std::optional<FileStatus> status = system_.get_status(path)) roles_by_id_.emplace(status->id, role);
}

void JobFiles::reserve_output(const std::string& path, std::string_view role, std::string_view replaceable_role) {
  const std::optional<FileStatus> status = system_.get_status(path);
  if (status && status->kind == FileStatus::Kind::Special) return;
  const auto reject = [&](std::string_view other_role) {
    throw Error(lathe::format("{} would overwrite {}", role, quote(path)), lathe::format("that file is {}", other_role),
                lathe::format("choose another path for {}", role));
  };
  const std::string id = status ? status->id : get_new_file_id(system_, path);
  for (auto [entry, end] = roles_by_id_.equal_range(id); entry != end; ++entry) {
    if (entry->second != replaceable_role) reject(entry->second);
  }
  if (find_standard_stream(system_, path) && !is_stream(system_, path))
    reject("the target of a redirected standard stream");
  roles_by_id_.emplace(id, role);
}

void JobFiles::add_output(const std::string& path, std::string_view role) {
  check_output_path(system_, path);
  reserve_output(path, role);
}

}  // namespace lathe
