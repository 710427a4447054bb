// Sources, sinks and the system, implemented by the JavaScript objects that src/host.ts describes.
#pragma once

#include <emscripten/val.h>

#include <memory>

#include "formats/data_files.h"
#include "support/system.h"

namespace lathe {

// A Uint8Array that is valid until the heap grows, so only for the call that it is passed to.
inline emscripten::val view_of(Bytes bytes) {
  return emscripten::val(emscripten::typed_memory_view(bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data())));
}

// C++ cannot catch what JavaScript throws, so calls go through `attempt`, which gives `{value}` or `{failure}`.
template <class... Args>
emscripten::val attempt(const emscripten::val& object, const char* method, const Args&... args) {
  return emscripten::val::module_property("attempt")(object, emscripten::val(method), args...);
}

SourcePtr host_source(emscripten::val source);
std::unique_ptr<Sink> host_sink(emscripten::val sink);
DataFiles host_data_files(emscripten::val files);
// `plugins` is for the command.
std::unique_ptr<System> host_system(emscripten::val system, emscripten::val plugins = {});

}  // namespace lathe
