// The options that a case of tests/passes asks for in its first lines.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "api/options.h"
#include "golden.h"

namespace lathe {

inline Options golden_options(const std::string& input) {
  const std::string json = join(directive(input, "options"), ", ");
  Options options = read_job(parse_options(json.empty() ? "{}" : json, "the options")).options;
  for (const std::string& name : directive(input, "run")) options.rewrite.only.insert(name);
  if (options.rewrite.only.empty()) options.rewrite.skip.insert("infer-shapes");
  options.rewrite.log_entries = true;
  return options;
}

}  // namespace lathe
