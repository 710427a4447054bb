// Checks that docs/reference is what the code's tables give. If UPDATE_GOLDENS is set, rewrites it instead.
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "reference/pages.h"

namespace lathe {
namespace {

void check_page(const std::string& path, const std::string& text) {
  if (std::getenv("UPDATE_GOLDENS")) std::ofstream(path) << text;
  std::stringstream stored;
  stored << std::ifstream(path).rdbuf();
  const bool is_current = stored.str() == text;
  INFO(path << " is out of date; rewrite it with UPDATE_GOLDENS=1 build/native/core_tests '[reference]'");
  CHECK(is_current);
}

}  // namespace

TEST_CASE("the reference has each rule, with an example from its test", "[reference]") {
  check_page("docs/reference/rules.md", rules_page());
}

TEST_CASE("the reference has each op", "[reference]") { check_page("docs/reference/ops.md", ops_page()); }

TEST_CASE("the reference has each command and option", "[reference]") {
  check_page("docs/reference/options.md", options_page());
}

}  // namespace lathe
