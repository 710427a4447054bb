// A model: the main graph, its local functions and its metadata.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace lathe {

// Subgraphs within subgraphs, types within types, and functions that call functions.
inline constexpr int kMaxNesting = 64;

struct Opset {
  std::string domain;  // Empty for the standard domain, however the file spells it.
  int64_t version = 0;
};

using Opsets = std::vector<Opset>;

std::optional<int64_t> find_opset(const Opsets& opsets, std::string_view domain);

struct Function {
  std::string domain;
  std::string name;
  std::string overload;
  // One without a default holds no value.
  Attributes attributes;
  Opsets opsets;
  // Files have no initializers here; those that passes add are written as Constant nodes.
  Graph* body = nullptr;
  Extra extra;
};

struct Model {
  // The opsets that hold within `graph`: the model's, or a function's.
  const Opsets& opsets_of(const Graph& within) const;
  // The main graph and the body of each function.
  std::vector<Graph*> roots() const;

  std::unique_ptr<Arena> arena = std::make_unique<Arena>();
  // Before IR version 4, files list every initializer as an input. Here they are constants all the same.
  Graph* graph = &arena->add_graph();
  std::vector<std::unique_ptr<Function>> functions;

  int64_t ir_version = 0;
  Opsets opsets;
  std::string producer_name;
  std::string producer_version;
  std::string domain;
  int64_t model_version = 0;
  std::string doc_string;
  std::vector<std::pair<std::string, std::string>> metadata;
  Extra extra;
  // The `dim_param` names whose input axes the user has declared to be equal. Not stored in files.
  std::set<std::string> equal_dim_names;
  bool had_external_data = false;
  // If it was loaded from disk: the real path of its file, then those of its data files.
  std::vector<std::string> files;
};

// What may be assumed of each input of the main graph. Runtimes do not enforce a shared `dim_param`, so each dynamic
// axis is a symbol of its own, unless its name is in `equal_dim_names`. The first axis with a name keeps it, and a
// later one is named by its position, such as `attention_mask[1]`.
std::vector<Abstract> get_input_types(const Model& model);

}  // namespace lathe
