// The sizes of sliding windows against counting their positions one by one.
#include "ops/window.h"

#include <catch2/catch_test_macros.hpp>

#include "kernels/strided.h"

namespace lathe {
namespace {

// Windows that lie within the padded input. With `ceil_mode`, one more may stick out if it starts before the end.
int64_t count_positions(const WindowAxis& axis, int64_t size, bool ceil_mode) {
  int64_t count = 0;
  while (axis.source(count, axis.kernel - 1) < size + axis.pad_end) ++count;
  const bool leaves_a_rest = axis.source(count - 1, axis.kernel - 1) + 1 < size + axis.pad_end;
  return ceil_mode && leaves_a_rest && axis.source(count, 0) < size ? count + 1 : count;
}

Dim at(const Dim& expression, int64_t size) {
  return substitute(expression, [&](const Symbol&) { return std::optional<Dim>(size); });
}

TEST_CASE("window sizes agree with counting, as numbers and as expressions", "[window]") {
  const Dim n(Symbol{"n"});
  const Ints limits{4, 3, 2, 3, 3};
  Ints choice(limits.size());
  do {
    const WindowAxis axis{choice[0] + 1, choice[1] + 1, choice[2] + 1, choice[3], choice[4]};
    if (axis.pad_begin >= axis.kernel || axis.pad_end >= axis.kernel) continue;
    const Window plain{{axis}}, ceiled{.axes = {axis}, .ceil_mode = true};
    for (int64_t size = axis.extent(); size < 14; ++size) {
      CAPTURE(choice, size);
      const int64_t count = count_positions(axis, size, false), ceil_count = count_positions(axis, size, true);
      CHECK((plain.convolved_size(0, size) == count && at(plain.convolved_size(0, n), size) == count));
      CHECK((plain.pooled_size(0, size) == count && at(plain.pooled_size(0, n), size) == count));
      CHECK((ceiled.pooled_size(0, size) == ceil_count && at(ceiled.pooled_size(0, n), size) == ceil_count));
      const Window same{{{axis.kernel, axis.stride, axis.dilation}}, Padding::SameLower};
      CHECK((same.convolved_size(0, size) == count_positions(same.resolved(Ints{size}).axes[0], size, false)));
    }
  } while (next_index(choice, limits));
}

}  // namespace
}  // namespace lathe
