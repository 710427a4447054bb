// What a path refers to.
#pragma once

#include <optional>
#include <string>

#include "support/system.h"

namespace lathe {

// The real path of the directory that contains `path`, or its parent as written if that does not exist.
std::string get_real_directory(System& system, const std::string& path);
// Follows `path` while it is a symbolic link. Unlike a real path, the result need not exist.
std::string follow_links(System& system, std::string path);
// Whether `path` is in `directory` or in a subdirectory. Both must be real paths.
bool is_within(System& system, std::string path, const std::string& directory);
// The standard stream of this process that writes to the file at `path`, if any.
std::optional<StandardStream> find_standard_stream(System& system, const std::string& path);

}  // namespace lathe
