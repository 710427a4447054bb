#include "outcome.h"

#include <new>

#include "text/text_error.h"

namespace lathe {
namespace {

using emscripten::val;

val with_field(const char* name, const val& value) {
  val object = val::object();
  object.set(name, value);
  return object;
}

val fields_of(const Error& error) {
  val fields = with_field("message", val(error.message));
  fields.set("node", error.node);
  fields.set("cause", error.cause);
  fields.set("remedy", error.remedy);
  if (const auto* in_text = dynamic_cast<const TextError*>(&error)) {
    fields.set("line", in_text->line);
    fields.set("column", in_text->column);
  }
  return fields;
}

val refusal(const Error& error) { return with_field("error", fields_of(error)); }

}  // namespace

val guarded(const std::function<val()>& job) {
  try {
    return with_field("value", job());
  } catch (const Error& error) {
    return refusal(error);
  } catch (const std::bad_alloc&) {
    return refusal(Error("out of memory", "WebAssembly can address 4 GiB at most", "use the native command"));
  } catch (const std::exception& error) {
    return refusal(Error("internal error", error.what(), "please report this, with the model if you can"));
  }
}

}  // namespace lathe
