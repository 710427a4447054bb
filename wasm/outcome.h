// Results for JavaScript: `{value}`, or `{error}` with the fields of src/error.ts.
#pragma once

#include <emscripten/val.h>

#include <functional>

namespace lathe {

// What `job` gives, or what it throws.
emscripten::val guarded(const std::function<emscripten::val()>& job);

}  // namespace lathe
