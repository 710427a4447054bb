// The files that a job reads and writes. Rejects an output that would overwrite any of the others.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/system.h"

namespace lathe {

// Files are compared by identity, not by path. A `role` names a file in errors, such as "the report". Add all inputs
// before the first output.
class JobFiles {
 public:
  explicit JobFiles(System& system) : system_(system) {}

  void add_input(const std::string& path, std::string_view role);
  // Throws an `Error` if `path` is a file that was added before, unless that has `replaceable_role`, or the file that
  // a standard stream is redirected to. Pipes and devices may be shared.
  void reserve_output(const std::string& path, std::string_view role, std::string_view replaceable_role = {});
  // `check_output_path`, then `reserve_output`.
  void add_output(const std::string& path, std::string_view role);

 private:
  System& system_;
  std::multimap<std::string, std::string> roles_by_id_;
};

}  // namespace lathe
