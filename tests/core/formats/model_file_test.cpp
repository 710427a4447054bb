#include "formats/model_file.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "error_of.h"
#include "formats/proto.h"
#include "scratch_folder.h"

namespace lathe {
namespace {

using namespace proto;
using Catch::Matchers::ContainsSubstring;

constexpr int kSize = 2000;

// The native system, but for one change to a folder that fails. If that kills the process, so do all later ones.
class FailingSystem final : public System {
 public:
  SourcePtr open(const std::string& path) override { return real_->open(path); }
  std::unique_ptr<Sink> open_special(const std::string& path) override { return real_->open_special(path); }
  std::unique_ptr<Sink> create_temporary(const std::string& path, const std::string& like) override {
    if (!works()) file_error("create", path, "the test says so");
    return real_->create_temporary(path, like);
  }
  void rename(const std::string& from, const std::string& to) override {
    if (!works()) file_error("replace", to, "the test says so");
    real_->rename(from, to);
  }
  bool link(const std::string& from, const std::string& to) override { return works() && real_->link(from, to); }
  void remove(const std::string& path) noexcept override {
    if (works()) real_->remove(path);
  }
  void make_folders(const std::string& path) override { real_->make_folders(path); }
  std::optional<std::string> real_path(const std::string& path) override { return real_->real_path(path); }
  void run_uninterrupted(const std::function<void()>& action) override { action(); }
  std::optional<FileStatus> get_status(const std::string& path) override { return real_->get_status(path); }
  bool is_writable(const std::string& path) override { return real_->is_writable(path); }
  std::optional<std::string> read_link(const std::string& path) override { return real_->read_link(path); }
  std::string get_parent_path(const std::string& path) override { return real_->get_parent_path(path); }
  std::string get_file_name(const std::string& path) override { return real_->get_file_name(path); }
  std::string join_path(const std::string& directory, const std::string& relative_path) override {
    return real_->join_path(directory, relative_path);
  }
  bool is_absolute(const std::string& path) override { return real_->is_absolute(path); }
  void write_stream(StandardStream /*stream*/, Bytes /*bytes*/) override {}

  int changes_left = 0;
  bool kills = false;

 private:
  bool works() { return --changes_left >= 0 || (!kills && changes_left != -1); }

  std::unique_ptr<System> real_ = native_system();
};

// A model whose one weight is called `letter` and filled with it.
void write_pair(const ScratchFolder& folder, const std::string& name, const std::string& location, char letter) {
  folder.write(name, model(weight({letter}, 2, kSize, external(location))));
  folder.write(location, std::string(kSize, letter));
}

// Each weight's name and its last element.
std::string weights_of(const std::string& path) {
  const auto system = native_system();
  const Model loaded = load_model(*system, path);
  std::string found;
  for (const Value* value : loaded.graph->initializers())
    found += value->name + text_of(value->initializer.bytes()).back();
  return found;
}

void convert(const ScratchFolder& folder, const std::string& from, const std::string& to, bool external_data = false) {
  const auto system = native_system();
  save_model(*system, load_model(*system, folder / from), folder / to, external_data);
}

TEST_CASE("the extension chooses the format, and the content tells it", "[files]") {
  const ScratchFolder folder;
  folder.write("in.bin", model(weight("w", 2, kSize, field(9, std::string(kSize, 'a')))));
  convert(folder, "in.bin", "text.OnnxTxt");
  convert(folder, "text.OnnxTxt", "out.ONNX");
  CHECK(folder.read("text.OnnxTxt").starts_with("<"));
  CHECK(weights_of(folder / "out.ONNX") == "wa");
  CHECK_THAT(error_of([&] { convert(folder, "in.bin", "out.bin"); }), ContainsSubstring(".onnx or .onnxtxt"));
  CHECK_THAT(error_of([&] { convert(folder, "in.bin", "out.onnxtxt", true); }), ContainsSubstring("external data"));
  CHECK(folder.names() == "in.bin out.ONNX text.OnnxTxt");
}

TEST_CASE("only large tensors go to the data file, aligned", "[files]") {
  const ScratchFolder folder;
  const auto filled = [](char letter, int size) {
    return weight({letter}, 2, size, field(9, std::string(size, letter)));
  };
  folder.write("small.onnx", model(filled('a', 1024)));
  convert(folder, "small.onnx", "small.onnx", true);
  folder.write("m.onnx", model(filled('a', 1024) + filled('b', 1025) + filled('c', 1025) + filled('d', 1 << 20)));
  convert(folder, "m.onnx", "m.onnx", true);
  CHECK(folder.names() == "m.onnx m.onnx.data small.onnx");
  CHECK(weights_of(folder / "m.onnx") == "aabbccdd");
  const std::string data = folder.read("m.onnx.data");
  CHECK(!data.contains('a'));
  CHECK(data.find('c') == 1040);
  CHECK(data.find('d') == 4096);
}

TEST_CASE("data is read only from the model's folder", "[files]") {
  const ScratchFolder folder;
  folder.write("model-2/private", std::string(kSize, 'p'));
  folder.write("model/sub/data", std::string(kSize, 'a'));
  folder.link("model/link", "../model-2");
  const auto load = [&](const std::string& location) {
    folder.write("model/m.onnx", model(weight("w", 2, kSize, external(location))));
    return weights_of(folder / "model/m.onnx");
  };
  CHECK(load("sub/data") == "wa");
  CHECK(load("sub\\data") == "wa");
  CHECK_THAT(error_of([&] { load("absent"); }), ContainsSubstring("\"absent\" is missing"));
  for (const std::string& location : std::vector<std::string>{"../model-2/private", "..\\model-2\\private",
                                                              "link/private", folder / "model-2/private"}) {
    CHECK_THAT(error_of([&] { load(location); }), ContainsSubstring("outside the model's folder"));
  }
}

TEST_CASE("a model in a cache of links is read, and the cache survives its replacement", "[files]") {
  const ScratchFolder folder;
  folder.write("blobs/1", model(weight("a", 2, kSize, external("m.onnx.data", "1"))));
  folder.write("blobs/2", "-" + std::string(kSize, 'a'));
  for (const std::string snapshot : {"old", "new"}) {
    native_system()->make_folders(folder / snapshot);
    folder.link(snapshot + "/m.onnx", "../blobs/1");
    folder.link(snapshot + "/m.onnx.data", "../blobs/2");
  }
  const std::string blob = folder.read("blobs/1");
  convert(folder, "new/m.onnx", "new/m.onnx");
  CHECK(weights_of(folder / "new/m.onnx") == "aa");
  CHECK(weights_of(folder / "old/m.onnx") == "aa");
  CHECK(folder.read("blobs/1") == blob);
}

TEST_CASE("a model may have more data files than can be open", "[files]") {
  const ScratchFolder folder;
  std::string graph;
  std::string expected;
  for (int i = 0; i < 1100; ++i) {
    const std::string name = std::to_string(i);
    folder.write(name, std::string(kSize, name.back()));
    graph += weight(name, 2, kSize, external(name));
    expected += name + name.back();
  }
  folder.write("in.onnx", model(graph));
  convert(folder, "in.onnx", "out.onnx");
  CHECK(weights_of(folder / "out.onnx") == expected);
}

TEST_CASE("the data file of another model is never replaced", "[files]") {
  const ScratchFolder folder;
  write_pair(folder, "backup.onnx", "out.onnx.data", 'a');
  write_pair(folder, "other.onnx", "weights.onnx", 'b');
  std::string input = "backup.onnx";
  SECTION("the input has it") {}
  SECTION("the input shares it with the old output") { folder.write("out.onnx", folder.read("backup.onnx")); }
  SECTION("a third model has it") { input = "other.onnx"; }
  for (int run = 0; run < 2; ++run) convert(folder, input, "out.onnx");
  CHECK(weights_of(folder / "backup.onnx") == "aa");
  CHECK(weights_of(folder / "out.onnx") == weights_of(folder / input));
  CHECK(folder.names() == "backup.onnx other.onnx out.onnx out.onnx.1.data out.onnx.data weights.onnx");
  CHECK_THAT(error_of([&] { convert(folder, "other.onnx", "weights.onnx"); }),
             ContainsSubstring("a data file of the input model"));
}

TEST_CASE("a symbolic link survives a model with external data", "[files]") {
  const ScratchFolder folder;
  write_pair(folder, "in.onnx", "in.data", 'n');
  SECTION("a link within the directory is followed") {
    write_pair(folder, "v1.onnx", "v1.onnx.data", 'o');
    folder.link("out.onnx", "v1.onnx");
    convert(folder, "in.onnx", "out.onnx");
    CHECK(weights_of(folder / "out.onnx") == "nn");
    CHECK(folder.names() == "in.data in.onnx out.onnx v1.onnx v1.onnx.data");
  }
  SECTION("a link into another directory is rejected") {
    folder.write("other/v1.onnx", "old");
    folder.link("out.onnx", "other/v1.onnx");
    CHECK_THAT(error_of([&] { convert(folder, "in.onnx", "out.onnx"); }), ContainsSubstring("into another directory"));
    CHECK(folder.read("out.onnx") == "old");
  }
  SECTION("a link to a device is written, and a link with the data file's name is skipped") {
    folder.link("out.onnx", "/dev/null");
    folder.link("out.onnx.data", "absent");
    convert(folder, "in.onnx", "out.onnx");
    CHECK(folder.names() == "in.data in.onnx out.onnx out.onnx.1.data out.onnx.data");
    CHECK(std::filesystem::is_symlink(folder / "out.onnx.data"));
  }
  CHECK(std::filesystem::is_symlink(folder / "out.onnx"));
}

TEST_CASE("a failure or a kill at any step leaves the old model or the new one", "[files]") {
  for (const bool kills : {false, true}) {
    for (int step = 0;; ++step) {
      const ScratchFolder folder;
      write_pair(folder, "in.onnx", "in.data", 'n');
      write_pair(folder, "out.onnx", "out.onnx.data", 'o');
      FailingSystem system;
      system.changes_left = step;
      system.kills = kills;
      const Model input = load_model(system, folder / "in.onnx");
      const std::string error = error_of([&] { save_model(system, input, folder / "out.onnx", false); });
      const std::string left = weights_of(folder / "out.onnx");
      CAPTURE(kills, step, error, left);
      CHECK((left == "nn" || (left == "oo" && error != "no error")));
      if (system.changes_left < 0) continue;
      CHECK(folder.names() == "in.data in.onnx out.onnx out.onnx.data");
      break;
    }
  }
}

}  // namespace
}  // namespace lathe
