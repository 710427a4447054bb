// Removes Casts that change nothing, and those that only lead to another.
//
//   before:  via = Cast<to = U>(x)       after:  y = Cast<to = T>(x), or x itself if it has type T
//            y   = Cast<to = T>(via)
//
// Exact when U holds every value that x can have. float -> float16 -> float rounds.
#include <algorithm>

#include "rewrite/pass.h"

namespace lathe {
namespace {

// By its type, or because it holds sizes whose bounds are known.
bool survives(const Value& x, DataType type) {
  if (holds_every_value(type, x.dtype())) return true;
  const auto fits = [type](const Dim& element) {
    return element.is_known() && holds_integers(type, element.bounds().low, element.bounds().high);
  };
  return x.abstract.symbolic && std::ranges::all_of(*x.abstract.symbolic, fits);
}

Outcome drop_same_type_cast(const Match& m, Rewriter& rw) {
  const DataType from = m["x"].dtype();
  if (from == DataType::Undefined || from != m["y"].dtype())
    return rw.decline("it casts {} to {}", from, m["y"].dtype());
  return rw.replace(m["y"], m["x"]);
}

Outcome merge_casts(const Match& m, Rewriter& rw) {
  Value& x = m["x"];
  const DataType via = m["via"].dtype();
  const DataType to = m["y"].dtype();
  if (!survives(x, via)) return rw.decline("{} loses values through {}", x.dtype(), via);
  if (x.dtype() == to && bit_width(to) >= 16) return rw.replace(m["y"], x);
  // How a number is spelt, and what an 8-bit float makes of infinity, depend on more than its value.
  const auto is_plain = [](DataType type) { return bit_width(type) >= (is_float(type) ? 16 : 8); };
  if (!is_plain(x.dtype()) || !is_plain(to))
    return rw.decline("a cast from {} to {} has rules of its own", x.dtype(), to);
  if (x.dtype() == to) return rw.replace(m["y"], x);
  // An integer out of range wraps, while a float out of range is undefined.
  if (is_float(via) && is_integer(to) && !is_float(x.dtype()) && !survives(x, to)) {
    return rw.decline("{} overflows in another way than {}", x.dtype(), via);
  }
  return rw.replace(m["y"], *rw.remake(*m.root, {&x}).output());
}

Outcome resolve_cast_like(const Match& m, Rewriter& rw) {
  const DataType to = m["y"].dtype();
  if (to == DataType::Undefined) return rw.decline("the type is not known");
  Attributes attributes = m.root->attributes;
  attributes.emplace_back("to", static_cast<int64_t>(to));
  return rw.replace(m["y"], rw.make("Cast", {&m["x"]}, attributes));
}

// Schemas allow any type, but runtimes have kernels only for the common ones, and for ops on images only for floats.
bool runtimes_move(const Node& mover, DataType type) {
  if (type == DataType::Float || type == DataType::Float16) return true;
  return (type == DataType::Int32 || type == DataType::Int64) && !mover.has("blocksize");
}

Outcome drop_casts_around_moves(const Match& m, Rewriter& rw) {
  constexpr size_t kMaxChain = 16;
  const DataType type = m["y"].dtype();
  std::vector<Node*> chain;
  Value* value = &m["x"];
  for (; chain.size() < kMaxChain && has_sole_use(*value); value = chain.back()->input(0)) {
    Node* mover = value->producer();
    if (!mover || !mover->def || mover->def->moves.bits != kFirstInput.bits || mover->outputs().size() != 1 ||
        !mover->schema->input(0).allows(type)) {
      break;
    }
    chain.push_back(mover);
  }
  const Node* widen = value->produced_by("Cast");
  if (chain.empty() || !widen || widen->input(0)->dtype() != type)
    return rw.decline("no Cast from {} leads here", type);
  if (!survives(*widen->input(0), value->dtype()))
    return rw.decline("{} loses values through {}", type, value->dtype());
  if (!std::ranges::all_of(chain, [&](const Node* mover) { return runtimes_move(*mover, type); }))
    return rw.decline("runtimes may not move {} with these ops", type);
  value = widen->input(0);
  std::for_each(chain.rbegin(), chain.rend(), [&](const Node* mover) {
    Values inputs = mover->inputs();
    inputs[0] = value;
    value = rw.remake(*mover, inputs).output();
  });
  return rw.replace(m["y"], *value);
}

}  // namespace

Pass simplify_casts() {
  const Pattern cast = op("Cast", any("x")).as("y");
  return {
      .name = "simplify-casts",
      .summary = "Removes Casts that lose nothing and gain nothing",
      .rules =
          {
              {"resolve-cast-like", "CastLike becomes Cast once the type is known",
               op("CastLike", any("x"), any()).as("y"), resolve_cast_like},
              {"drop-same-type-cast", "A Cast to the type that its input has", cast, drop_same_type_cast},
              {"merge-casts", "Two Casts become one, or none, if the first loses nothing",
               op("Cast", op("Cast", any("x")).as("via")).as("y"), merge_casts},
              {"drop-casts-around-moves", "A Cast and its inverse around ops that only move elements", cast,
               drop_casts_around_moves},
          },
  };
}

}  // namespace lathe
