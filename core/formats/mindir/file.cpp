#include "formats/mindir/file.h"

#include <utility>

#include "formats/mindir/item_reader.h"
#include "support/error.h"

namespace lathe::mindir {
namespace {

struct ModelField {
  enum : uint8_t { kGraph = 7, kFunction = 8, kLittleEndian = 10, kPrimitive = 12, kVersion = 13 };
};
struct GraphField {
  enum : uint8_t { kNode = 1, kName = 2, kWeight = 3, kInput = 5, kOutput = 6, kHashTable = 10 };
};
struct NodeField {
  enum : uint8_t { kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5, kScope = 7 };
};
struct PrimitiveField {
  enum : uint8_t { kName = 1, kOpType = 2, kAttribute = 3 };
};

constexpr int64_t kNewestVersion = 3;
constexpr std::string_view kReference = "REF::";

// Before anything else is read, since these fields say how to read it.
void check_header(WireReader in) {
  while (in.next()) {
    if (in.number() == ModelField::kLittleEndian && in.integer() == 0) throw_big_endian("the MindIR file");
    if (in.number() == ModelField::kVersion && in.integer() > kNewestVersion) {
      throw Error(lathe::format("the file has MindIR version {}, which is too new", in.integer()),
                  lathe::format("Graphlathe knows the versions up to {}", kNewestVersion),
                  "update Graphlathe, or export the model with an older MindSpore");
    }
  }
}

// BroadcastTo has an attribute named `shape` too, which the oldest dialect puts on the node. That one holds numbers.
bool is_result_type(const Named& attribute) {
  if (attribute.name.empty()) return true;
  if (attribute.name != "shape") return false;
  const auto parts = leaves(attribute.item);
  return !parts.empty() && !parts[0]->is_data();
}

FileNode read_node(WireReader in, ItemReader& items) {
  FileNode node;
  while (in.next()) {
    switch (in.number()) {
      case NodeField::kInput: node.inputs.push_back(in.text()); break;
      case NodeField::kOutput: node.output = in.text(); break;
      case NodeField::kOpType: node.primitive.op_type = in.text(); break;
      case NodeField::kScope: node.scope = in.text(); break;
      case NodeField::kAttribute: {
        Named attribute = items.attribute(in.message());
        if (is_result_type(attribute)) {
          node.type = std::move(attribute.item);
        } else {
          node.primitive.attributes.push_back(std::move(attribute));
        }
        break;
      }
    }
  }
  if (node.primitive.op_type.starts_with(kReference)) node.reference = node.primitive.op_type.substr(kReference.size());
  return node;
}

FileGraph read_graph(WireReader in, ItemReader& items) {
  FileGraph graph;
  while (in.next()) {
    switch (in.number()) {
      case GraphField::kNode: graph.nodes.push_back(read_node(in.message(), items)); break;
      case GraphField::kName: graph.name = in.text(); break;
      case GraphField::kWeight: graph.weights.push_back(items.weight(in.message())); break;
      case GraphField::kInput: graph.inputs.push_back(items.declaration(in.message())); break;
      case GraphField::kOutput: graph.outputs.push_back(items.declaration(in.message())); break;
      case GraphField::kHashTable:
        throw Error("the MindIR model has a hash table (MapParameter)", "ONNX has no such weight",
                    "export the model with a dense embedding in its place");
    }
  }
  if (graph.outputs.empty()) throw_damaged(lathe::format("the graph {} has no output", quote(graph.name)));
  return graph;
}

std::pair<std::string, Primitive> read_primitive(WireReader in, ItemReader& items) {
  std::string name;
  Primitive primitive;
  while (in.next()) {
    if (in.number() == PrimitiveField::kName) name = in.text();
    if (in.number() == PrimitiveField::kOpType) primitive.op_type = in.text();
    if (in.number() == PrimitiveField::kAttribute) primitive.attributes.push_back(items.attribute(in.message()));
  }
  return {std::move(name), std::move(primitive)};
}

}  // namespace

const Primitive* File::primitive_of(const FileNode& node) const {
  if (node.reference.empty()) return &node.primitive;
  const auto found = primitives.find(node.reference);
  return found == primitives.end() ? nullptr : &found->second;
}

const FileGraph* File::find_function(const std::string& name) const {
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : &graphs[found->second];
}

File read_file(const SourcePtr& source, const DataFiles& data_files) {
  ReadWindow window(source);
  WireReader in(window);
  check_header(in);
  ItemReader items(data_files);
  File file;
  file.graphs.emplace_back();
  while (in.next()) {
    if (in.number() == ModelField::kGraph) file.graphs[0] = read_graph(in.message(), items);
    if (in.number() == ModelField::kFunction) file.graphs.push_back(read_graph(in.message(), items));
    if (in.number() == ModelField::kPrimitive) file.primitives.insert(read_primitive(in.message(), items));
  }
  if (file.graphs[0].outputs.empty()) throw_damaged("it has no graph");
  for (size_t i = 0; i < file.graphs.size(); ++i) file.functions.emplace(file.graphs[i].name, i);
  file.has_data_files = items.met_data_files();
  return file;
}

void throw_damaged(std::string cause) {
  throw Error("the MindIR file is damaged or truncated", std::move(cause), "download or export it again");
}

}  // namespace lathe::mindir
