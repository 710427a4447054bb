#include "analysis/cost.h"

#include <algorithm>
#include <array>
#include <map>

#include "analysis/infer.h"
#include "analysis/instantiate.h"
#include "ops/einsum.h"

namespace lathe {
namespace {

Dim count_of(const Value* value) { return value ? value->abstract.count() : Dim(); }

// Unknown, not an error, if there is no such axis: the node may be on a path that never runs.
Dim size_of(const Value* value, int64_t axis) {
  const int64_t rank = value ? value->abstract.rank().value_or(0) : 0;
  return axis >= -rank && axis < rank ? value->abstract.dim(axis) : Dim();
}

Dim filter_size(const Value* weight) {
  return size_of(weight, 0).is_known() ? product(std::span(*weight->shape()).subspan(1)) : Dim();
}

template <size_t kWeight>
Dim convolution(const Node& node) {
  return count_of(node.output()) * filter_size(node.input(kWeight));
}

Dim transposed_convolution(const Node& node) { return count_of(node.input(0)) * filter_size(node.input(1)); }

Dim matrix_product(const Node& node) {
  const bool is_transposed = node.flag("transA") && node.input(0)->abstract.rank() != 1;
  return count_of(node.output()) * size_of(node.input(0), is_transposed ? -2 : -1);
}

Dim recurrence(const Node& node) {
  return size_of(node.input(0), 0) * size_of(node.input(0), 1) * (count_of(node.input(1)) + count_of(node.input(2)));
}

Dim einsum(const Node& node) {
  Ints ranks;
  for (const Value* input : node.inputs()) ranks.push_back(input->abstract.rank().value_or(-1));
  if (std::ranges::min(ranks) < 0 || !node.output()->shape()) return {};
  if (ranks.size() == 1) return 0;
  const EinsumEquation equation = parse_einsum(node.text("equation"), ranks);
  std::map<int64_t, Dim> sizes;
  for (size_t i = 0; i < ranks.size(); ++i) {
    for (int64_t axis = 0; axis < ranks[i]; ++axis) {
      Dim& size = sizes.try_emplace(equation.inputs[i][axis], 1).first->second;
      if (size == 1) size = size_of(node.input(i), axis);
    }
  }
  Dim total = 1;
  for (const auto& [label, size] : sizes) total = total * size;
  return total;
}

// The scores, and their product with the values. The keys are on the last axis but one, whether heads are split or not.
Dim attention_over(const Node& node, const Value* keys, const Value* past) {
  const Dim length = size_of(keys, -2) + (past ? size_of(past, -2) : 0);
  return length * (count_of(node.input(0)) + count_of(node.output()));
}

Dim standard_attention(const Node& node) { return attention_over(node, node.input(1), node.input(4)); }

Dim multi_head_attention(const Node& node) {
  const bool is_packed = !node.input(2);
  return is_packed ? Dim() : attention_over(node, node.input(1), node.input(6));
}

Dim group_query_attention(const Node& node) { return 2 * count_of(node.output()) * size_of(node.output(1), -2); }

Dim projecting_attention(const Node& node) {
  const Dim length = size_of(node.input(0), 1) + (node.input(4) ? size_of(node.input(4), -2) : 0);
  return count_of(node.input(0)) * size_of(node.input(1), 1) + 2 * count_of(node.output()) * length;
}

struct Product {
  std::string_view name;
  Dim (*multiply_adds)(const Node&);
  std::string_view domain;
};

constexpr auto kProducts = std::to_array<Product>({
    {"Conv", convolution<1>},
    {"ConvInteger", convolution<1>},
    {"DeformConv", convolution<1>},
    {"QLinearConv", convolution<3>},
    {"ConvTranspose", transposed_convolution},
    {"Gemm", matrix_product},
    {"MatMul", matrix_product},
    {"GroupedMatMul", matrix_product},
    {"MatMulInteger", matrix_product},
    {"QLinearMatMul", matrix_product},
    {"Einsum", einsum},
    {"GRU", recurrence},
    {"LSTM", recurrence},
    {"RNN", recurrence},
    {"Attention", standard_attention},
    {"Attention", projecting_attention, kMicrosoft},
    {"DynamicQuantizeLSTM", recurrence, kMicrosoft},
    {"DynamicQuantizeMatMul", matrix_product, kMicrosoft},
    {"FusedConv", convolution<1>, kMicrosoft},
    {"FusedGemm", matrix_product, kMicrosoft},
    {"MatMulIntegerToFloat", matrix_product, kMicrosoft},
    {"QGemm", matrix_product, kMicrosoft},
    {"QLinearConv", convolution<3>, kMicrosoft},
    {"GroupQueryAttention", group_query_attention, kMicrosoft},
    {"MatMulNBits", matrix_product, kMicrosoft},
    {"MultiHeadAttention", multi_head_attention, kMicrosoft},
});

class FlopCounter {
 public:
  explicit FlopCounter(Model& model) : analyzer_(model) {}

  Flops count(const Graph& graph) {
    flops_.count = of_graph(graph);
    return flops_;
  }

 private:
  Dim of_graph(const Graph& graph) {
    Dim total = 0;
    for (const Node& node : graph) {
      const Dim own = of_node(node);
      if (own == 0) continue;
      if (const Dim sum = total + own; sum.is_resolved()) {
        total = sum;
      } else {
        ++flops_.uncounted;
      }
    }
    return total;
  }

  Dim of_node(const Node& node) {
    if (node.callee) return of_call(node);
    if (!node.def) return 0;
    const Operation& op = node;
    if (op.is("If")) return maximum(of_graph(op.graph("then_branch")), of_graph(op.graph("else_branch")));
    if (op.has("body")) {
      const Dim trip = of_graph(op.graph("body"));
      flops_.has_loops = flops_.has_loops || trip != 0;
      return trip;
    }
    const auto found = std::ranges::find_if(
        kProducts, [&](const Product& known) { return known.name == op.op_type && known.domain == op.domain; });
    return found == kProducts.end() ? 0 : 2 * found->multiply_adds(node);
  }

  // The body has other shapes in each call, so a copy of it is inferred.
  Dim of_call(const Node& call) {
    if (!can_instantiate(call) || (call.output() && call.output()->abstract.kind == ValueKind::Unknown)) return {};
    expanded_nodes_ += expanded_size(*call.callee);
    if (expanded_nodes_ > kMaxExpansion) return {};
    Arena scratch;
    const Graph& body = instantiate(call, scratch);
    auto parameter = body.inputs().begin();
    for (const Value* argument : call.inputs()) {
      if (argument) (*parameter++)->abstract = argument->abstract;
    }
    for (Node& node : body) analyzer_.infer_node(node);
    return of_graph(body);
  }

  Analyzer analyzer_;
  Flops flops_;
  uint64_t expanded_nodes_ = 0;
};

void add_weight(std::vector<Weight>& weights, const Value& value, const Tensor& dense, const SparseTensor* sparse) {
  if (!dense && !sparse) return;
  const Tensor& stored = sparse ? sparse->values : dense;
  const DataType type = stored.dtype();
  const bool has_parameters = type != DataType::Int64 && type != DataType::Bool && type != DataType::String;
  weights.push_back({&value, Abstract::tensor(type, to_dims(sparse ? sparse->dims : dense.dims())),
                     has_parameters ? static_cast<uint64_t>(stored.count()) : 0,
                     stored.stored_size() + (sparse ? sparse->indices.stored_size() : 0)});
}

void add_weights(std::vector<Weight>& weights, const Graph& graph) {
  for (const Value* value : graph.initializers()) {
    add_weight(weights, *value, value->initializer, value->sparse_initializer.get());
  }
  for (const Node& node : graph) {
    if (node.is("Constant")) {
      add_weight(weights, *node.output(), node.output()->abstract.constant, node.get<SparseTensor>("sparse_value"));
    }
    for (const Graph* subgraph : node.subgraphs()) add_weights(weights, *subgraph);
  }
}

}  // namespace

Flops count_flops(Model& model) { return FlopCounter(model).count(*model.graph); }

int64_t typical_bytes(const Abstract& value) {
  static constexpr int64_t kTypicalSize = 64;
  double bytes = bit_width(value.dtype).value_or(32) / 8.0;
  for (const Dim& dim : value.shape.value_or(Dims())) {
    const Dim size = dim.is_constant() ? dim : substitute(dim, [](const Symbol& symbol) {
      return std::optional<Dim>(std::clamp(kTypicalSize, symbol.bounds.low, symbol.bounds.high));
    });
    bytes *= static_cast<double>(size.is_constant() ? std::max<int64_t>(size.value(), 1) : kTypicalSize);
  }
  return static_cast<int64_t>(std::min(bytes, static_cast<double>(kMaxTypicalBytes)));
}

std::vector<Weight> list_weights(const Model& model) {
  std::vector<Weight> weights;
  for (const Graph* root : model.roots()) add_weights(weights, *root);
  std::ranges::stable_sort(weights, std::greater(), &Weight::bytes);
  return weights;
}

}  // namespace lathe
