// Text from a model, made fit for a picture, and the room that it takes.
#pragma once

#include <string>
#include <string_view>

namespace lathe::draw {

// Valid UTF-8 without control characters, which ends in "…" where it was cut to `most` characters.
std::string shorten(std::string_view text, size_t most);

// For text from `shorten`, in the fixed-width font of rows and labels,
int small_width(std::string_view text);
// and in the font of titles. That is the reader's, so this is a generous estimate.
int title_width(std::string_view text);

}  // namespace lathe::draw
