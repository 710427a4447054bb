#include "budget.h"

#include <sanitizer/common_interface_defs.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

namespace lathe {
namespace {

thread_local Budget::Limits remaining;

bool may_allocate(size_t size) {
  if (size > remaining.plausible_block) {
    remaining = {};
    std::fprintf(stderr, "a small input asks for a block of %zu bytes\n", size);
    __sanitizer_print_stack_trace();
    std::abort();
  }
  // Unwinding is never cut short.
  if (std::uncaught_exceptions() > 0) return true;
  if (size > remaining.affordable_block || remaining.blocks == 0) return false;
  --remaining.blocks;
  return true;
}

}  // namespace

Budget::Budget(Limits limits) { remaining = limits; }
Budget::~Budget() { remaining = {}; }

}  // namespace lathe

// The linker sends the program's calls of `operator new` and `calloc` here, and AddressSanitizer's still do the work.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void* __real__Znwm(size_t size);
extern "C" void* __wrap__Znwm(size_t size) {
  if (!lathe::may_allocate(size)) throw std::bad_alloc();
  return __real__Znwm(size);
}

extern "C" void* __real_calloc(size_t count, size_t size);
extern "C" void* __wrap_calloc(size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || !lathe::may_allocate(bytes)) return nullptr;
  return __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)
