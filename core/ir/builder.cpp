#include "ir/builder.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/model.h"
#include "support/error.h"
#include "support/hash.h"

namespace lathe {
namespace {

[[noreturn]] void throw_at(const Node* node, Error error) {
  if (node && !node->is_return()) error.node = to_string(*node);
  throw std::move(error);
}

size_t hash_name(std::string_view name) { return static_cast<size_t>(hash_bytes(bytes_of(name))); }

std::string origin_of(const Value& value) {
  if (value.producer()) return to_string(*value.producer());
  return value.is_input() ? "an input" : "an initializer";
}

// A Gradient names in its attributes the values between which it differentiates.
std::vector<std::string> gradient_operands(const Node& gradient) {
  std::vector<std::string> names;
  if (const auto* result = gradient.get<std::string>("y")) names.push_back(*result);
  for (const char* list : {"xs", "zs"}) {
    if (const auto* sources = gradient.get<std::vector<std::string>>(list))
      names.insert(names.end(), sources->begin(), sources->end());
  }
  return names;
}

// A node that waits to be placed until the values that it needs have been.
struct Waiting {
  explicit Waiting(Node& waiter) : node(&waiter), needs(captures(waiter)) {
    needs.insert(needs.begin(), waiter.inputs().begin(), waiter.inputs().end());
  }

  Node* node;
  Values needs;
  size_t next = 0;
};

[[noreturn]] void throw_cycle(const std::vector<Waiting>& path, const Value& closing) {
  constexpr size_t kMostShown = 6;
  std::string chain = quote(closing.name);
  size_t step = 0;
  while (path[step].node != closing.producer()) ++step;
  for (size_t shown = 0; step < path.size() && shown < kMostShown; ++step, ++shown) {
    chain += (shown == 0 ? " needs " : ", which needs ") + quote(path[step].needs[path[step].next - 1]->name);
  }
  if (step < path.size()) chain += ", and so on round";
  throw_at(closing.producer(),
           Error("the graph has a cycle", chain, "export the model again, with any repetition written as a Loop"));
}

// Depth first, so a node moves only to come before one that needs it.
void sort_nodes(Graph& graph) {
  std::unordered_map<uint32_t, bool> is_placed;  // False while the node waits.
  std::vector<Waiting> path;
  for (Node* start : graph.nodes()) {
    if (is_placed.try_emplace(start->id(), false).second) path.emplace_back(*start);
    while (!path.empty()) {
      Waiting& top = path.back();
      if (top.next == top.needs.size()) {
        is_placed[top.node->id()] = true;
        graph.move_node(*top.node, graph.returns());
        path.pop_back();
        continue;
      }
      const Value* need = top.needs[top.next++];
      if (!need || !need->producer() || &need->graph() != &graph) continue;
      const auto [entry, is_new] = is_placed.try_emplace(need->producer()->id(), false);
      if (is_new) {
        path.emplace_back(*need->producer());
      } else if (!entry->second) {
        throw_cycle(path, *need);
      }
    }
  }
}

}  // namespace

GraphBuilder& GraphBuilder::add_subgraph() {
  if (depth_ >= kMaxNesting) {
    throw Error(lathe::format("subgraphs are nested more than {} deep", kMaxNesting),
                "no exporter nests so deep, so the file is probably damaged", "export the model again");
  }
  GraphBuilder& inner = *subgraphs_.emplace_back(std::make_unique<GraphBuilder>(graph_.arena().add_graph()));
  inner.outer_ = this;
  inner.depth_ = depth_ + 1;
  return inner;
}

void GraphBuilder::add_input(std::string name, Annotation annotation) {
  inputs_.push_back({std::move(name), std::move(annotation)});
}

void GraphBuilder::add_initializer(std::string name, Tensor tensor, Extra extra) {
  initializers_.push_back({std::move(name), std::move(tensor), nullptr, std::move(extra)});
}

void GraphBuilder::add_sparse_initializer(std::string name, SparseTensor tensor, Extra extra) {
  initializers_.push_back({std::move(name), {}, std::make_shared<SparseTensor>(std::move(tensor)), std::move(extra)});
}

Node& GraphBuilder::add_node(Operation operation, const std::vector<std::string>& inputs,
                             std::vector<std::string> outputs) {
  Node& node = graph_.add_node(std::move(operation), {});
  for (std::string& name : outputs) {
    if (name.empty()) {
      node.add_omitted_output();
    } else {
      node.add_output(std::move(name));
    }
  }
  output_count_ += outputs.size();
  input_counts_.push_back(inputs.size());
  for (const std::string& name : inputs) {
    input_names_ += name;
    input_lengths_.push_back(name.size());
  }
  if (node.op_type == "Gradient") std::ranges::move(gradient_operands(node), std::back_inserter(kept_));
  return node;
}

void GraphBuilder::add_output(std::string name, Annotation annotation) {
  outputs_.push_back({std::move(name), std::move(annotation)});
}

void GraphBuilder::add_value_info(std::string name, Annotation annotation) {
  value_infos_.push_back({std::move(name), std::move(annotation)});
}

void GraphBuilder::keep(std::string name) { kept_.push_back(std::move(name)); }

void GraphBuilder::finish(int64_t ir_version) {
  slots_.resize(std::bit_ceil((inputs_.size() + initializers_.size() + output_count_) * 3 / 2 + 1));
  define_inputs(ir_version);
  define_initializers();
  for (const Node& node : graph_) {
    for (Value* output : node.outputs()) {
      if (output) define(*output);
    }
  }
  connect();
  for (const auto& subgraph : subgraphs_) {
    // A graph that no node took, such as the default of a function's attribute, stands alone.
    if (!subgraph->graph_.owner()) subgraph->outer_ = nullptr;
    subgraph->finish(ir_version);
  }
  if (!is_sorted_) sort_nodes(graph_);
  annotate();
}

void GraphBuilder::define_inputs(int64_t ir_version) {
  std::unordered_set<std::string_view> constants;
  if (ir_version < kIrWithConstants) {
    for (const Initializer& initializer : initializers_) constants.insert(initializer.name);
  }
  for (Declaration& input : inputs_) {
    if (!constants.contains(input.name)) define(graph_.add_input(std::move(input.name), std::move(input.annotation)));
  }
}

void GraphBuilder::define_initializers() {
  for (Initializer& initializer : initializers_) {
    Value* value = find(initializer.name);
    if (value && value->is_input() && !value->initializer && !value->sparse_initializer) {
      graph_.set_initializer(*value, std::move(initializer.dense));
      value->sparse_initializer = std::move(initializer.sparse);
    } else {
      value = initializer.sparse ? &graph_.add_sparse_initializer(std::move(initializer.name), *initializer.sparse)
                                 : &graph_.add_initializer(std::move(initializer.name), std::move(initializer.dense));
      define(*value);
    }
    value->initializer_extra = std::move(initializer.extra);
  }
}

void GraphBuilder::define(Value& value) {
  if (value.name.empty()) {
    throw_at(graph_.owner(),
             Error(lathe::format("{} has no name", origin_of(value)), "ONNX requires one", "export the model again"));
  }
  const size_t hash = hash_name(value.name);
  Slot& slot = slots_[slot_of(value.name, hash)];
  if (!slot.value) {
    slot = {&value, hash};
    return;
  }
  throw_at(value.producer(), Error(lathe::format("the value {} is assigned twice", quote(value.name)),
                                   lathe::format("{} already has that name", origin_of(*slot.value)),
                                   "give each value a name of its own"));
}

// The slot that has the name, or else the free one where it belongs.
size_t GraphBuilder::slot_of(std::string_view name, size_t hash) const {
  for (size_t i = hash;; ++i) {
    i &= slots_.size() - 1;
    if (!slots_[i].value || (slots_[i].hash == hash && slots_[i].value->name == name)) return i;
  }
}

Value* GraphBuilder::find(std::string_view name) const { return slots_[slot_of(name, hash_name(name))].value; }

Value* GraphBuilder::find_in_scope(std::string_view name) const {
  Value* value = find(name);
  return value || !outer_ ? value : outer_->find_in_scope(name);
}

Value& GraphBuilder::resolve(std::string_view name, const Node& reader) {
  // The reader, or the node of `scope` that it lies within.
  const Node* holder = &reader;
  for (GraphBuilder* scope = this; scope; holder = scope->graph_.owner(), scope = scope->outer_) {
    Value* value = scope->find(name);
    if (!value) continue;
    // Ids are still in the order of the file.
    if (value->producer() && !holder->is_return() && value->producer()->id() >= holder->id()) scope->is_sorted_ = false;
    return *value;
  }
  throw_at(reader.is_return() ? graph_.owner() : &reader,
           Error(lathe::format("the {} {} is not defined", reader.is_return() ? "output" : "input", quote(name)),
                 "no input, initializer or node of this graph or of one around it has that name",
                 "correct the name, or export the model again"));
}

void GraphBuilder::connect() {
  std::string_view names = input_names_;
  auto length = input_lengths_.begin();
  auto count = input_counts_.begin();
  for (Node& node : graph_) {
    Values inputs(*count++);
    for (Value*& input : inputs) {
      if (*length > 0) input = &resolve(names.substr(0, *length), node);
      names.remove_prefix(*length++);
    }
    node.set_inputs(std::move(inputs));
  }
  for (Declaration& output : outputs_) {
    graph_.add_output(resolve(output.name, graph_.returns()), std::move(output.annotation));
  }
}

void GraphBuilder::annotate() {
  for (Declaration& info : value_infos_) {
    Value* value = find_in_scope(info.name);
    if (!value) continue;
    if (&value->graph() != &graph_) {
      graph_.outer_annotations.push_back({value, std::move(info.annotation)});
    } else if (!(value->is_input() && value->annotation.type)) {
      value->annotation = std::move(info.annotation);
    }
  }
  for (const std::string& name : kept_) {
    if (Value* value = find_in_scope(name)) value->kept = true;
  }
}

}  // namespace lathe
