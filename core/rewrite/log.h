// What the rewriter did, and what it declined to do.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lathe {

struct LoggedNode {
  uint32_t id;
  std::string text;  // In ONNX's text syntax.
};

struct LogEntry {
  std::string pass;
  std::string rule;
  uint32_t node = 0;     // Where the rule was tried,
  std::string at;        // and the name of that node's first output.
  std::string declined;  // The reason. Empty for a rewrite.
  std::vector<LoggedNode> removed;
  std::vector<LoggedNode> added;
  std::vector<LoggedNode> changed;  // Nodes that stay, as they are afterwards.
};

struct Log {
  uint64_t rewrites = 0;
  std::map<std::string, uint64_t, std::less<>> rewrites_by_rule;
  std::vector<std::string> warnings;
  // Only if asked for. A rule that declines at one node for one reason is listed once.
  std::vector<LogEntry> entries;
};

}  // namespace lathe
