// Options as JSON. The JavaScript API, option files and the command's flags all come through here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/extensions.h"
#include "api/json.h"
#include "api/option_spec.h"
#include "passes/optimize.h"

namespace lathe {

// What to do with a model: optimize it, and how to hand it back.
struct Job {
  Options options;
  // The caller's own passes, if any.
  ExtensionSource extensions;
  std::vector<std::string> order;
  std::vector<std::string> print_after;
  // The folder of samples for mixed precision, which only the command can read.
  std::string calibration_folder;
  bool as_text = false;
  bool external_data = false;
  bool check = false;
  std::optional<double> tolerance;
};

// A JSON object. `origin` names it in errors.
Json parse_options(std::string_view text, std::string_view origin);
// Throws an `Error` for a key that is misspelt or a value of the wrong kind.
Job read_job(const Json& options);
// For work that takes only the option `key`. `work` names it in errors.
Job read_sole_option(std::string_view text, std::string_view work, std::string_view key);

}  // namespace lathe
