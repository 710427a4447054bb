#include "support/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "error_of.h"
#include "scratch_folder.h"

namespace lathe {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a file changes only when it is committed", "[files]") {
  const auto system = native_system();
  const ScratchFolder folder;
  folder.write("out", "old");
  for (const bool commits : {false, true}) {
    {
      OutputFile file(*system, folder / "out");
      file.sink().write(bytes_of("new"));
      if (commits) file.commit();
    }
    CHECK(folder.read("out") == (commits ? "new" : "old"));
    CHECK(folder.names() == "out");
  }
}

TEST_CASE("writes and copies of any size arrive in order", "[files]") {
  const auto system = native_system();
  const ScratchFolder folder;
  std::string pattern(1 << 20, '\0');
  for (size_t i = 0; i < pattern.size(); ++i) pattern[i] = static_cast<char>(i % 251);
  std::string expected;
  OutputFile file(*system, folder / "out");
  for (const size_t size : {1 << 18, 0, 5, 900000, 3}) {
    file.sink().write(bytes_of(pattern).first(size));
    file.sink().copy(*memory_source(pattern), 7, size);
    expected += pattern.substr(0, size) + pattern.substr(7, size);
  }
  file.commit();
  CHECK((folder.read("out") == expected));
}

TEST_CASE("a link is written through", "[files]") {
  const ScratchFolder folder;
  SECTION("the target exists") { folder.write("real", "old"); }
  SECTION("the target does not exist") {}
  folder.link("link", "real");
  folder.write("link", "new");
  CHECK(folder.read("real") == "new");
  CHECK(std::filesystem::is_symlink(folder / "link"));
}

TEST_CASE("a named pipe is written, not replaced", "[files]") {
  const ScratchFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const int reader = open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  folder.write("pipe", "text");
  std::string received(4, '\0');
  CHECK(read(reader, received.data(), received.size()) == 4);
  close(reader);
  CHECK(received == "text");
  CHECK(std::filesystem::is_fifo(folder / "pipe"));
  CHECK(folder.names() == "pipe");
}

TEST_CASE("a path that cannot be a file is rejected", "[files]") {
  const auto system = native_system();
  const ScratchFolder folder;
  system->make_folders(folder / "a/b");
  folder.link("cycle", "cycle");
  const std::pair<std::string, std::string> cases[] = {
      {"a/b", "it is a directory"}, {"absent/out", "absent\" does not exist"}, {"cycle", "Too many levels"}};
  for (const auto& [name, cause] : cases) {
    CHECK_THAT(error_of([&] { write_file(*system, folder / name, ""); }), ContainsSubstring(cause));
  }
  CHECK(folder.names() == "a cycle");
}

}  // namespace
}  // namespace lathe
