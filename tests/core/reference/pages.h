// The pages of docs/reference, as Markdown, made from the tables that the code itself runs on.
#pragma once

#include <string>

namespace lathe {

// Takes each rule's example from tests/passes, and throws an `Error` for a rule that has none.
std::string rules_page();
std::string ops_page();
std::string options_page();

}  // namespace lathe
