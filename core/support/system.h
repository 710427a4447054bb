// What the command needs from its host: POSIX natively, Node.js under WebAssembly.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/bytes.h"

namespace lathe {

// The values are the file descriptors.
enum class StandardStream : uint8_t { Output = 1, Error = 2 };

struct FileStatus {
  // `Special` is a pipe, a socket or a device.
  enum class Kind : uint8_t { Regular, Directory, Special };

  Kind kind;
  std::string id;  // The device and the inode, which all paths of one file share.
};

// Paths are UTF-8. A call that fails throws the `Error` that `file_error` makes.
class System {
 public:
  virtual ~System() = default;

  // ---- Files ----

  // A source stays readable after its file is replaced or removed.
  virtual SourcePtr open(const std::string& path) = 0;
  // Opens a special file for writing. For a named pipe, this waits for a reader.
  virtual std::unique_ptr<Sink> open_special(const std::string& path) = 0;
  // Makes a new file with the permissions of `like`, if that exists. Null if `path` exists already. Until the file is
  // renamed or removed, a signal that terminates the command removes it.
  virtual std::unique_ptr<Sink> create_temporary(const std::string& path, const std::string& like) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Gives a file a second name. False if `to` exists already or the file system has no hard links.
  virtual bool link(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& path) noexcept = 0;
  virtual void make_folders(const std::string& path) = 0;
  // Defers termination signals until `action` returns. It may rename, link and remove files, but not write.
  virtual void run_uninterrupted(const std::function<void()>& action) = 0;

  // Follows symbolic links. Nothing if no such file exists.
  virtual std::optional<FileStatus> get_status(const std::string& path) = 0;
  virtual bool is_writable(const std::string& path) = 0;
  // The absolute path with links followed, or nothing if no such file exists.
  virtual std::optional<std::string> real_path(const std::string& path) = 0;
  // The target of a symbolic link, or nothing if `path` is not one.
  virtual std::optional<std::string> read_link(const std::string& path) = 0;

  // ---- The platform's path syntax. These do not access files. ----

  // "." for a bare file name. A root is its own parent.
  virtual std::string get_parent_path(const std::string& path) = 0;
  virtual std::string get_file_name(const std::string& path) = 0;
  // Keeps ".." components, whose meaning depends on symbolic links.
  virtual std::string join_path(const std::string& directory, const std::string& relative_path) = 0;
  virtual bool is_absolute(const std::string& path) = 0;

  // ---- Standard streams ----

  virtual bool is_stderr_terminal() { return false; }
  virtual void write_stream(StandardStream stream, Bytes bytes) = 0;
  void print(std::string_view text) { write_stream(StandardStream::Output, bytes_of(text)); }
  // Ignores a failure, which could not be reported.
  void print_error(std::string_view text);
};

// Throws `cannot VERB "PATH"`, with the operating system's `reason` as the cause.
[[noreturn]] void file_error(std::string_view verb, const std::string& path, std::string reason);
// The same for a failed write to a standard stream.
[[noreturn]] void throw_stream_error(StandardStream stream, std::string reason);

// Defined in the native build only.
std::unique_ptr<System> native_system();

}  // namespace lathe
