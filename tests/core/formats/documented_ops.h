// Keeps the manual's tables of supported ops equal to the importers' own.
#pragma once

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "formats/import/op_list.h"
#include "support/format.h"

namespace lathe {

// Checks the table of the page at `path` whose heading is `| Kind | Ops |`. If UPDATE_GOLDENS is set, rewrites it.
inline void check_documented_ops(const std::string& path, std::vector<OpGroup> groups) {
  std::string table = "| Kind | Ops |\n";
  std::stringstream content;
  content << std::ifstream(path).rdbuf();
  std::string page = content.str();
  const size_t start = page.find(table);
  REQUIRE(start != std::string::npos);
  const size_t length = std::min(page.find("\n\n", start), page.size() - 1) + 1 - start;

  table += "| --- | --- |\n";
  for (OpGroup& group : groups) {
    std::ranges::sort(group.names);
    table += lathe::format("| {} | `{}` |\n", group.title, join(group.names, "`, `"));
  }
  if (std::getenv("UPDATE_GOLDENS")) {
    std::ofstream(path) << page.replace(start, length, table);
  } else {
    CHECK(page.substr(start, length) == table);
  }
}

}  // namespace lathe
