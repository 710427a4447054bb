// Building the value that a target pattern describes.
#pragma once

#include "rewrite/pass.h"

namespace lathe {

// Makes the target's nodes at the rewriter's insertion point. Names that `match` binds stand for what they matched.
Value& build_target(const Pattern& target, const Match& match, Rewriter& rw);

// An operation of the op with this qualified name, not yet bound.
Operation operation_named(const std::string& name, Attributes attributes = {});

}  // namespace lathe
