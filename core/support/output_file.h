// An output of a command. A regular file is written whole or not at all: under a temporary name beside its target, and
// then renamed. A stream is written directly.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/system.h"

namespace lathe {

// What happens if the target is a symbolic link to a regular file, or to no file.
enum class Links : uint8_t { Follow, Replace };

// Whether `path` is a pipe, a device, or a symbolic link to standard output or standard error, as /dev/stdout is.
// Write streams while no temporary file exists: Node.js cannot handle a signal while a pipe blocks it.
bool is_stream(System& system, const std::string& path);

// Throws an `Error` if `path` is a directory, or if its parent directory is missing or not writable.
void check_output_path(System& system, const std::string& path, Links links = Links::Follow);

class OutputFile {
 public:
  // Throws the errors of `check_output_path`.
  OutputFile(System& system, const std::string& path, Links links = Links::Follow);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes the temporary file unless it was committed.
  ~OutputFile();

  // Until the file is closed.
  Sink& sink() { return *sink_; }
  // Empty for a stream.
  const std::string& temporary_path() const { return temporary_; }

  // Ends the writing. Committing does that too.
  void close();
  void commit();
  // Where the file system has hard links, the file stays under its temporary name too, for the caller to remove.
  // It stays there also if this fails. Not for a stream.
  void commit_keeping_temporary();

 private:
  System& system_;
  std::string target_;
  std::string temporary_;
  std::unique_ptr<Sink> sink_;
  bool owns_temporary_ = false;
};

void write_file(System& system, const std::string& path, std::string_view content);

}  // namespace lathe
