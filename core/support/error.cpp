#include "support/error.h"

#include <utility>

namespace lathe {

Error::Error(std::string message, std::string cause, std::string remedy)
    : message(std::move(message)), cause(std::move(cause)), remedy(std::move(remedy)) {}

std::string in_one_line(const Error& error) {
  return error.node.empty() ? error.message : error.node + ": " + error.message;
}

std::string to_string(const Error& error) {
  std::string text = in_one_line(error);
  if (!error.cause.empty()) text += "\n  cause:  " + error.cause;
  if (!error.remedy.empty()) text += "\n  remedy: " + error.remedy;
  return text;
}

void throw_error(std::string message) { throw Error(std::move(message)); }

void throw_failed_assertion(const char* condition, const char* file, int line) {
  throw InternalError(lathe::format("{}:{}: `{}` does not hold", file, line, condition));
}

}  // namespace lathe
