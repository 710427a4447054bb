// Tests as text files, whose expected halves can be regenerated.
//
// A file holds cases, with a line `# ---` between them. Each is an input, a line `# expected:`, and the output.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lathe {

// Checks `produce` on each case of each .onnxtxt file in `folder`; if GOLDEN is set, only in files whose names
// contain it. Fails if there is no such file. If UPDATE_GOLDENS is set, rewrites the expected halves instead.
void check_goldens(const std::string& folder, const std::function<std::string(const std::string& input)>& produce);

// The input of each case of one file.
std::vector<std::string> golden_inputs(const std::string& path);

// The comma-separated words of the lines that read `# key: ...`.
std::vector<std::string> directive(const std::string& input, std::string_view key);

}  // namespace lathe
