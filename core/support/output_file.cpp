#include "support/output_file.h"

#include "support/error.h"
#include "support/path.h"

namespace lathe {
namespace {

// Writes to the inherited descriptor. Opening its path again would fail for a socket, and for a regular file would
// give a second offset, so that printed text and this output would overwrite each other.
class StandardStreamSink final : public Sink {
 public:
  StandardStreamSink(System& system, StandardStream stream) : system_(system), stream_(stream) {}

  void write(Bytes bytes) override { system_.write_stream(stream_, bytes); }

 private:
  System& system_;
  StandardStream stream_;
};

std::unique_ptr<Sink> open_stream(System& system, const std::string& path) {
  const std::optional<StandardStream> stream = find_standard_stream(system, path);
  return stream ? std::make_unique<StandardStreamSink>(system, *stream) : system.open_special(path);
}

std::string get_target_path(System& system, const std::string& path, Links links) {
  return links == Links::Follow ? follow_links(system, path) : path;
}

}  // namespace

bool is_stream(System& system, const std::string& path) {
  const std::optional<FileStatus> status = system.get_status(path);
  return status &&
         (status->kind == FileStatus::Kind::Special || (system.read_link(path) && find_standard_stream(system, path)));
}

void check_output_path(System& system, const std::string& path, Links links) {
  if (is_stream(system, path)) return;
  const auto is_directory = [&](const std::string& candidate) {
    const std::optional<FileStatus> status = system.get_status(candidate);
    return status && status->kind == FileStatus::Kind::Directory;
  };
  const std::string message = lathe::format("cannot write {}", quote(path));
  if (path.empty() || is_directory(path)) throw Error(message, "it is a directory", "name a file");
  const std::string directory = system.get_parent_path(get_target_path(system, path, links));
  if (!is_directory(directory)) {
    throw Error(message, lathe::format("the directory {} does not exist", quote(directory)), "create it first");
  }
  if (!system.is_writable(directory)) {
    throw Error(message, lathe::format("the directory {} is not writable", quote(directory)), "choose another one");
  }
}

OutputFile::OutputFile(System& system, const std::string& path, Links links) : system_(system) {
  if (is_stream(system, path)) {
    sink_ = open_stream(system, path);
    return;
  }
  check_output_path(system, path, links);
  target_ = get_target_path(system, path, links);
  for (int attempt = 0; !sink_; ++attempt) {
    temporary_ = lathe::format("{}.{}.tmp", target_, attempt);
    sink_ = system.create_temporary(temporary_, target_);
  }
  owns_temporary_ = true;
}

OutputFile::~OutputFile() {
  sink_.reset();
  if (owns_temporary_) system_.remove(temporary_);
}

void OutputFile::close() {
  if (sink_) sink_->close();
  sink_.reset();
}

void OutputFile::commit() {
  close();
  if (owns_temporary_) system_.rename(temporary_, target_);
  owns_temporary_ = false;
}

void OutputFile::commit_keeping_temporary() {
  LATHE_ASSERT(owns_temporary_);
  close();
  owns_temporary_ = false;
  system_.remove(target_);
  if (!system_.link(temporary_, target_)) system_.rename(temporary_, target_);
}

void write_file(System& system, const std::string& path, std::string_view content) {
  OutputFile file(system, path);
  file.sink().write(bytes_of(content));
  file.commit();
}

}  // namespace lathe
