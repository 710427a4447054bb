#include "host.h"

#include <emscripten/em_js.h>

#include <string>
#include <utility>

#include "script.h"
#include "support/error.h"

// Does nothing in the library. The command replaces this import with one that suspends the module, so that Node.js's
// event loop can run signal handlers.
EM_JS(void, process_signals, (), {})

namespace lathe {
namespace {

using emscripten::val;

val value_of(const val& outcome, std::string_view verb, const std::string& path) {
  const val failure = outcome["failure"];
  if (!failure.isUndefined()) file_error(verb, path, failure.as<std::string>());
  return outcome["value"];
}

double number(uint64_t value) { return static_cast<double>(value); }

class HostSource final : public Source {
 public:
  explicit HostSource(val source)
      : source_(std::move(source)),
        name_(source_["name"].as<std::string>()),
        size_(static_cast<uint64_t>(source_["size"].as<double>())) {}
  ~HostSource() override { attempt(source_, "close"); }

  uint64_t size() const override { return size_; }

  void read(uint64_t offset, MutableBytes out) const override {
    value_of(attempt(source_, "read", number(offset), view_of(out)), "read", name_);
  }

  const val& object() const { return source_; }

 private:
  val source_;
  std::string name_;
  uint64_t size_;
};

class HostSink final : public Sink {
 public:
  explicit HostSink(val sink) : sink_(std::move(sink)), name_(sink_["name"].as<std::string>()) {}
  ~HostSink() override { attempt(sink_, "close"); }

  void expect(uint64_t size) override { call("expect", number(size)); }

  void write(Bytes bytes) override {
    if (pending_.size() + bytes.size() > kBatch) flush();
    if (bytes.size() > kBatch) return call("write", view_of(bytes));
    pending_.append(text_of(bytes));
  }

  void copy(const Source& source, uint64_t offset, uint64_t size) override {
    const auto* hosted = dynamic_cast<const HostSource*>(&source);
    if (!hosted || size < kBatch) return Sink::copy(source, offset, size);
    flush();
    call("copy", hosted->object(), number(offset), number(size));
  }

  void close() override {
    flush();
    call("close");
  }

 private:
  // Smaller writes are gathered, because a call into JavaScript costs more than copying them.
  static constexpr size_t kBatch = 1 << 16;

  template <class... Args>
  void call(const char* method, const Args&... args) {
    value_of(attempt(sink_, method, args...), "write", name_);
    process_signals();
  }

  void flush() {
    if (!pending_.empty()) call("write", view_of(bytes_of(pending_)));
    pending_.clear();
  }

  val sink_;
  std::string name_;
  std::string pending_;
};

class HostSystem final : public System, public PluginHost {
 public:
  HostSystem(val system, val plugins) : system_(std::move(system)), plugins_(std::move(plugins)) {}

  bool is_stderr_terminal() override { return attempt(system_, "isStderrTerminal")["value"].isTrue(); }

  SourcePtr open(const std::string& path) override {
    return host_source(value_of(attempt(system_, "open", path), "open", path));
  }

  std::unique_ptr<Sink> open_special(const std::string& path) override {
    return host_sink(value_of(attempt(system_, "openSpecial", path), "open", path));
  }

  std::unique_ptr<Sink> create_temporary(const std::string& path, const std::string& like) override {
    const val sink = value_of(attempt(system_, "createTemporary", path, like), "create", path);
    return sink.isUndefined() ? nullptr : host_sink(sink);
  }

  void rename(const std::string& from, const std::string& to) override {
    value_of(attempt(system_, "rename", from, to), "replace", to);
  }

  bool link(const std::string& from, const std::string& to) override {
    return attempt(system_, "link", from, to)["failure"].isUndefined();
  }

  void remove(const std::string& path) noexcept override { attempt(system_, "remove", path); }

  void make_folders(const std::string& path) override {
    value_of(attempt(system_, "makeFolders", path), "create", path);
  }

  // Signals are processed only when something is written.
  void run_uninterrupted(const std::function<void()>& action) override { action(); }

  std::optional<FileStatus> get_status(const std::string& path) override {
    const val status = attempt(system_, "getStatus", path)["value"];
    if (status.isUndefined()) return std::nullopt;
    const FileStatus::Kind kind = status["isFile"].as<bool>()        ? FileStatus::Kind::Regular
                                  : status["isDirectory"].as<bool>() ? FileStatus::Kind::Directory
                                                                     : FileStatus::Kind::Special;
    return FileStatus{kind, status["id"].as<std::string>()};
  }

  bool is_writable(const std::string& path) override {
    return attempt(system_, "requireWritable", path)["failure"].isUndefined();
  }

  std::optional<std::string> real_path(const std::string& path) override { return query_path("realPath", path); }
  std::optional<std::string> read_link(const std::string& path) override { return query_path("readLink", path); }

  std::string get_parent_path(const std::string& path) override {
    return system_.call<std::string>("getParentPath", path);
  }

  std::string get_file_name(const std::string& path) override { return system_.call<std::string>("getFileName", path); }

  std::string join_path(const std::string& directory, const std::string& relative_path) override {
    return system_.call<std::string>("joinPath", directory, relative_path);
  }

  bool is_absolute(const std::string& path) override { return system_.call<bool>("isAbsolute", path); }

  void write_stream(StandardStream stream, Bytes bytes) override {
    // First, because the write may block, and the listeners that this removes would keep a signal from ending that.
    process_signals();
    const val failure = attempt(system_, "writeStream", static_cast<int>(stream), view_of(bytes))["failure"];
    if (!failure.isUndefined()) throw_stream_error(stream, failure.as<std::string>());
  }

  ExtensionSource load_plugins(const std::vector<std::string>& paths) override {
    const val outcome = attempt(plugins_, "load", val::array(paths));
    if (const val failure = outcome["failure"]; !failure.isUndefined()) {
      throw Error("cannot load a plugin", escape_controls(failure.as<std::string>()),
                  "give an ES module that exports rules, passes or groups");
    }
    return [script = outcome["value"]] { return start_script(script); };
  }

 private:
  // Nothing if the method throws.
  std::optional<std::string> query_path(const char* method, const std::string& path) {
    const val result = attempt(system_, method, path)["value"];
    if (result.isUndefined()) return std::nullopt;
    return result.as<std::string>();
  }

  val system_;
  val plugins_;
};

}  // namespace

SourcePtr host_source(val source) { return std::make_shared<HostSource>(std::move(source)); }

std::unique_ptr<Sink> host_sink(val sink) { return std::make_unique<HostSink>(std::move(sink)); }

DataFiles host_data_files(val files) {
  return [files = std::move(files)](const std::string& location) {
    const val source = value_of(attempt(files, "find", location), "open", location);
    if (source.isUndefined()) {
      throw Error(lathe::format("the data file {} is missing", quote(location)), "the model keeps weights in that file",
                  "give it together with the model");
    }
    return host_source(source);
  };
}

std::unique_ptr<System> host_system(val system, val plugins) {
  return std::make_unique<HostSystem>(std::move(system), std::move(plugins));
}

}  // namespace lathe
