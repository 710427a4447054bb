#include "formats/mindir/translator.h"

#include <algorithm>
#include <set>
#include <utility>

#include "formats/import/op_list.h"
#include "formats/mindir/ops.h"
#include "support/error.h"

namespace lathe::mindir {
namespace {

constexpr std::string_view kConstant = "Constant";
// No translation makes more values than this for a node, tuples aside.
constexpr size_t kValuesPerNode = 64;

// A reference to Python code, which is written as a call.
bool is_python(std::string_view reference) {
  return reference.starts_with("MetaFuncGraph::") || reference.starts_with("ClassType::");
}

void refuse_unsupported_ops(const File& file) {
  UnsupportedOps unsupported;
  for (const FileGraph& graph : file.graphs) {
    for (const FileNode& node : graph.nodes) {
      const Primitive* primitive = file.primitive_of(node);
      if (!primitive && is_python(node.reference)) unsupported.add(node.reference);
      if (primitive && primitive->op_type != kConstant && !find_translation(primitive->op_type)) {
        unsupported.add(primitive->op_type);
      }
    }
  }
  unsupported.refuse("MindIR");
}

// The scope `Default/stem-SequentialCell/0-Conv2d/Conv2D-op1` is in the cell `stem.0`, as its weights are named.
std::string cell_path(std::string_view scope) {
  std::vector<std::string_view> cells;
  for (size_t end = scope.find('/'); end != std::string_view::npos; end = scope.find('/')) {
    if (const size_t dash = scope.find('-'); dash < end) cells.push_back(scope.substr(0, dash));
    scope.remove_prefix(end + 1);
  }
  return join(cells, ".");
}

bool contradicts(const Abstract& found, const Item& type) {
  if (type.type != DataType::Undefined && found.dtype != type.type) return true;
  if (!found.shape || !type.sizes) return false;
  // The oldest releases declare a scalar input as a vector of one element.
  if (found.count() == 1 && checked_count(*type.sizes) == 1) return false;
  return !std::ranges::equal(*found.shape, *type.sizes,
                             [](const Dim& dim, int64_t size) { return size < 0 || !never_equal(dim, size); });
}

// MindSpore has changed the meaning of ops before, and its own result types show most such changes.
void check_result(const Item& result, const Item& type) {
  if (result.kind == Item::Kind::Tensor && type.kind == Item::Kind::Type && contradicts(result.abstract(), type)) {
    throw Error(lathe::format("the file gives its result as {}{}, but its translation gives {}", type.type,
                              type.sizes.value_or(Ints{}), result.abstract()),
                "the file is damaged, or this form of the op is not supported");
  }
  if (result.kind != Item::Kind::Tuple || result.elements().size() != type.elements().size()) return;
  for (size_t i = 0; i < type.elements().size(); ++i) check_result(result.elements()[i], type.elements()[i]);
}

}  // namespace

Translator::Translator(const File& file, Import& import) : file_(file), import_(import) {
  refuse_unsupported_ops(file);
  for (const FileGraph& graph : file.graphs) {
    node_count_ += graph.nodes.size() + graph.weights.size() + graph.inputs.size();
    std::set<const FileGraph*> mentioned;
    for (const FileNode& node : graph.nodes) {
      nodes_.emplace(node.output, &node);
      if (!node.reference.empty()) mentioned.insert(file.find_function(node.reference));
      for (const std::string& input : node.inputs) mentioned.insert(file.find_function(input));
    }
    mentioned.erase(nullptr);
    mentions_[&graph].assign(mentioned.begin(), mentioned.end());
  }
}

Item Translator::walk(const FileGraph& graph, const Frame* outer, std::span<const Item> arguments, ImportGraph& g) {
  if (arguments.size() != graph.inputs.size()) {
    throw_damaged(lathe::format("the function {} takes {} arguments, but gets {}", quote(graph.name),
                                graph.inputs.size(), arguments.size()));
  }
  descend();
  spend(1 + arguments.size() + graph.weights.size());
  Frame& frame = frames_.emplace_back(Frame{outer});
  for (size_t i = 0; i < arguments.size(); ++i) frame.items[graph.inputs[i].name] = arguments[i];
  for (const Named& weight : graph.weights) frame.items[weight.name] = shared_constant(weight.item, weight.name);
  for (const FileNode& node : graph.nodes) frame.items[node.output] = translate_node(node, frame, g);
  --depth_;
  std::vector<Item> results;
  results.reserve(graph.outputs.size());
  for (const Named& output : graph.outputs) results.push_back(find(output.name, frame, g));
  return results.size() == 1 ? results[0] : Item::tuple(std::move(results));
}

Item Translator::translate_node(const FileNode& node, Frame& frame, ImportGraph& g) {
  spend(1 + node.inputs.size() / kLookupsPerStep);
  std::vector<Item> inputs;
  inputs.reserve(node.inputs.size());
  for (const std::string& name : node.inputs) inputs.push_back(find(name, frame, g));
  import_.set_scope(cell_path(node.scope));
  const Primitive* primitive = file_.primitive_of(node);
  if (!primitive) return call(bind_arguments(find(node.reference, frame, g), inputs), g);

  const Call op(g, *primitive, inputs, node.type);
  if (primitive->op_type == kConstant) return shared_constant(op.item("value"), {});
  try {
    const Op& translation = *find_translation(primitive->op_type);
    Item result = translation.translate(op, translation.onnx);
    check_result(result, node.type);
    return result;
  } catch (Error& error) {
    error.node =
        lathe::format("node {} ({})", quote(node.scope.empty() ? node.output : node.scope), primitive->op_type);
    if (error.remedy.empty()) error.remedy = "export the model again, without this use of the op";
    throw;
  }
}

Item Translator::find(const std::string& name, Frame& frame, ImportGraph& g) {
  for (const Frame* scope = &frame; scope; scope = scope->outer) {
    if (const auto found = scope->items.find(name); found != scope->items.end()) return found->second;
  }
  // A node that several functions read, a constant above all, may be listed in only one of them.
  if (const auto found = nodes_.find(name); found != nodes_.end()) {
    descend();
    const Item item = translate_node(*found->second, frame, g);
    --depth_;
    return frame.items[found->first] = item;
  }
  Item closure(Item::Kind::Function);
  closure.function = file_.find_function(name);
  closure.frame = &frame;
  if (!closure.function) throw_damaged(lathe::format("{} is used, but not defined", quote(name)));
  return closure;
}

// A tensor of the file is written once, in the main graph, however often the function that has it is inlined.
Item Translator::shared_constant(const Item& item, std::string_view name) {
  if (item.kind != Item::Kind::Tensor) return item;
  Value*& value = constants_[&item];
  if (!value) value = import_.graph().constant(item.constant, short_name(name));
  return value;
}

void Translator::descend() {
  if (++depth_ > kMostCallDepth) {
    throw Error(lathe::format("the model's functions are nested more than {} deep", kMostCallDepth),
                "it has that many branches and loops in a row, or it is damaged and has a cycle");
  }
}

void Translator::spend(size_t steps) {
  steps_ += steps;
  const size_t values = import_.graph().graph().arena().value_count();
  if (steps_ > 2 * node_count_ + kMostInlined || values > kValuesPerNode * node_count_ + kMostInlined) {
    throw Error(lathe::format("the model grows by more than {} nodes as its functions are inlined", kMostInlined),
                "ONNX gets a copy of a function for each call of it", "export the model with fewer branches");
  }
}

std::string_view short_name(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace lathe::mindir
