// Bad input is an `Error`; a broken invariant is an `InternalError`.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "support/format.h"

namespace lathe {

// Names from a model go through `quote` before they reach any of these fields.
class Error : public std::exception {
 public:
  explicit Error(std::string message, std::string cause = {}, std::string remedy = {});

  const char* what() const noexcept override { return message.c_str(); }

  std::string message;
  std::string cause;
  std::string remedy;
  std::string node;  // Where it happened, such as `node "proj" (MatMul)` or `line 3`. May be empty.
};

// Where it happened and the message, without cause and remedy.
std::string in_one_line(const Error& error);
// The error as the command prints it, without the leading "error: ".
std::string to_string(const Error& error);

class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void throw_error(std::string message);
[[noreturn]] void throw_failed_assertion(const char* condition, const char* file, int line);

// Throws an `Error` with only a message.
template <class... Args>
[[noreturn]] void fail(std::string_view pattern, const Args&... args) {
  throw_error(lathe::format(pattern, args...));
}

}  // namespace lathe

// Checked in release builds too.
#define LATHE_ASSERT(condition) \
  ((condition) ? void() : ::lathe::throw_failed_assertion(#condition, __FILE_NAME__, __LINE__))
