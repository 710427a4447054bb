// JSON as options and reports use it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace lathe {

using Json = nlohmann::ordered_json;

// Indented, with a final newline. Names in a model need not be UTF-8; stray bytes become U+FFFD.
std::string to_text(const Json& json);

}  // namespace lathe
