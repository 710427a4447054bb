// The native command's files and terminal, over POSIX.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

#include "support/format.h"
#include "support/native_signals.h"
#include "support/system.h"

namespace lathe {
namespace {

namespace fs = std::filesystem;

// Small enough to stay in the CPU's cache between a read and the write.
constexpr size_t kBufferSize = size_t{1} << 18;
// Some systems refuse 2 GiB in one call.
constexpr size_t kLargestTransfer = size_t{1} << 30;

[[noreturn]] void throw_errno(std::string_view verb, const std::string& path) {
  file_error(verb, path, std::strerror(errno));
}

bool write_all(int file, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), std::min(bytes.size(), kLargestTransfer));
    if (count >= 0) {
      bytes = bytes.subspan(static_cast<size_t>(count));
    } else if (errno == EAGAIN) {
      // A standard stream may be a non-blocking pipe that is full.
      pollfd request{.fd = file, .events = POLLOUT};
      ::poll(&request, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int number() const { return number_; }
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

class FileSource final : public Source {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  explicit FileSource(const std::string& path)
      : path_(path), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status;
    if (file_.number() < 0 || ::fstat(file_.number(), &status) != 0) throw_errno("open", path);
    if (!S_ISREG(status.st_mode)) {
      file_error("open", path, S_ISDIR(status.st_mode) ? "Is a directory" : "Not a regular file");
    }
    size_ = static_cast<uint64_t>(status.st_size);
  }

  uint64_t size() const override { return size_; }

  void read(uint64_t offset, MutableBytes out) const override {
    while (!out.empty()) {
      const ssize_t count =
          ::pread(file_.number(), out.data(), std::min(out.size(), kLargestTransfer), static_cast<off_t>(offset));
      if (count == 0) file_error("read", path_, "the file became shorter while it was being read");
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw_errno("read", path_);
      offset += static_cast<uint64_t>(count);
      out = out.subspan(static_cast<size_t>(count));
    }
  }

 private:
  std::string path_;
  Descriptor file_;
  uint64_t size_ = 0;
};

// Writes whole buffers at aligned offsets. With the space reserved, that takes half the time of copy_file_range,
// since a weight lies at another offset within its page in each file.
class FileSink final : public Sink {
 public:
  FileSink(std::string path, int file) : path_(std::move(path)), file_(file) {}

  // Only a hint: a full disk shows when writing.
  void expect([[maybe_unused]] uint64_t size) override {
#ifdef __linux__
    ::fallocate(file_.number(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
#endif
  }

  void write(Bytes bytes) override {
    while (!bytes.empty()) {
      size_t count = bytes.size() / kBufferSize * kBufferSize;
      if (used_ == 0 && count > 0) {
        put(bytes.first(count));
      } else {
        const MutableBytes part = space(bytes.size());
        count = part.size();
        std::memcpy(part.data(), bytes.data(), count);
        advance(count);
      }
      bytes = bytes.subspan(count);
    }
  }

  void copy(const Source& source, uint64_t offset, uint64_t size) override {
    for (uint64_t done = 0; done < size;) {
      const MutableBytes part = space(size - done);
      source.read(offset + done, part);
      advance(part.size());
      done += part.size();
    }
  }

  void close() override {
    flush();
    if (!file_.close()) throw_errno("write", path_);
  }

 private:
  MutableBytes space(uint64_t wanted) {
    return {buffer_.get() + used_, static_cast<size_t>(std::min<uint64_t>(wanted, kBufferSize - used_))};
  }

  void advance(size_t count) {
    used_ += count;
    if (used_ == kBufferSize) flush();
  }

  void flush() { put({buffer_.get(), std::exchange(used_, 0)}); }

  void put(Bytes bytes) {
    if (!write_all(file_.number(), bytes)) throw_errno("write", path_);
  }

  std::string path_;
  Descriptor file_;
  std::unique_ptr<std::byte[]> buffer_ = std::make_unique_for_overwrite<std::byte[]>(kBufferSize);
  size_t used_ = 0;
};

class NativeSystem final : public System {
 public:
  bool is_stderr_terminal() override { return ::isatty(STDERR_FILENO) == 1; }

  SourcePtr open(const std::string& path) override { return std::make_shared<FileSource>(path); }

  std::unique_ptr<Sink> open_special(const std::string& path) override {
    const int file = ::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (file < 0) throw_errno("open", path);
    return std::make_unique<FileSink>(path, file);
  }

  std::unique_ptr<Sink> create_temporary(const std::string& path, const std::string& like) override {
    const SignalBlocker blocker;
    const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno == EEXIST) return nullptr;
    if (file < 0) throw_errno("create", path);
    register_temporary_file(path, blocker);
    if (struct stat status; ::stat(like.c_str(), &status) == 0) ::fchmod(file, status.st_mode & 0777);
    return std::make_unique<FileSink>(path, file);
  }

  void rename(const std::string& from, const std::string& to) override {
    const SignalBlocker blocker;
    if (std::rename(from.c_str(), to.c_str()) != 0) throw_errno("replace", to);
    unregister_temporary_file(from, blocker);
  }

  bool link(const std::string& from, const std::string& to) override { return ::link(from.c_str(), to.c_str()) == 0; }

  void remove(const std::string& path) noexcept override {
    const SignalBlocker blocker;
    ::unlink(path.c_str());
    unregister_temporary_file(path, blocker);
  }

  void make_folders(const std::string& path) override {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) file_error("create", path, error.message());
  }

  void run_uninterrupted(const std::function<void()>& action) override {
    const SignalBlocker blocker;
    action();
  }

  std::optional<FileStatus> get_status(const std::string& path) override {
    struct stat status;
    if (::stat(path.c_str(), &status) != 0) return std::nullopt;
    const FileStatus::Kind kind = S_ISREG(status.st_mode)   ? FileStatus::Kind::Regular
                                  : S_ISDIR(status.st_mode) ? FileStatus::Kind::Directory
                                                            : FileStatus::Kind::Special;
    return FileStatus{kind, lathe::format("{}:{}", status.st_dev, status.st_ino)};
  }

  bool is_writable(const std::string& path) override { return ::access(path.c_str(), W_OK) == 0; }

  std::optional<std::string> real_path(const std::string& path) override {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    return error ? std::nullopt : std::optional(real.string());
  }

  std::optional<std::string> read_link(const std::string& path) override {
    std::error_code error;
    const fs::path target = fs::read_symlink(path, error);
    return error ? std::nullopt : std::optional(target.string());
  }

  std::string get_parent_path(const std::string& path) override {
    const fs::path parent = fs::path(path).parent_path();
    return parent.empty() ? "." : parent.string();
  }

  std::string get_file_name(const std::string& path) override { return fs::path(path).filename().string(); }

  std::string join_path(const std::string& directory, const std::string& relative_path) override {
    return (fs::path(directory) / relative_path).string();
  }

  bool is_absolute(const std::string& path) override { return fs::path(path).is_absolute(); }

  void write_stream(StandardStream stream, Bytes bytes) override {
    if (!write_all(std::to_underlying(stream), bytes)) throw_stream_error(stream, std::strerror(errno));
  }
};

}  // namespace

std::unique_ptr<System> native_system() { return std::make_unique<NativeSystem>(); }

}  // namespace lathe
