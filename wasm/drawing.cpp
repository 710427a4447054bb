// The module's functions for pictures of a model. src/core.d.ts gives their types.
#include "api/drawing.h"

#include <emscripten/bind.h>

#include <string>

#include "models.h"
#include "outcome.h"

namespace lathe {
namespace {

using emscripten::val;

template <std::string (*make)(Model&, std::string_view)>
val from_model(const val& recipe, const std::string& argument) {
  return guarded([&] { return val(make(*model_of(recipe), argument)); });
}

}  // namespace

EMSCRIPTEN_BINDINGS(graphlathe_drawing) {
  emscripten::function("draw", &from_model<draw_json>);
  emscripten::function("svg", &from_model<svg_text>);
  emscripten::function("describe", &from_model<describe_json>);
}

}  // namespace lathe
