#include "support/system.h"

#include <utility>

#include "support/error.h"

namespace lathe {

void System::print_error(std::string_view text) {
  try {
    write_stream(StandardStream::Error, bytes_of(text));
  } catch (const Error&) {
    return;
  }
}

void file_error(std::string_view verb, const std::string& path, std::string reason) {
  throw Error(lathe::format("cannot {} {}", verb, quote(path)), std::move(reason));
}

void throw_stream_error(StandardStream stream, std::string reason) {
  throw Error(lathe::format("cannot write to standard {}", stream == StandardStream::Output ? "output" : "error"),
              std::move(reason));
}

}  // namespace lathe
