// The contents of a MindIR file, in one form for the three dialects that MindSpore has written.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/data_files.h"
#include "formats/mindir/item.h"

namespace lathe::mindir {

struct Named {
  std::string name;
  Item item;
};

struct Primitive {
  std::string op_type;
  std::vector<Named> attributes;
};

struct FileNode {
  std::vector<std::string> inputs;
  std::string output;
  std::string scope;  // Such as `Default/conv1-Conv2d/Conv2D-op1`.
  // What the node applies: the file's primitive, function or value of this name, or else its own `primitive`.
  std::string reference;
  Primitive primitive;
  Item type;  // Of the result, if the file gives it.
};

struct FileGraph {
  std::string name;
  std::vector<Named> inputs;  // With their types, like the outputs.
  std::vector<Named> weights;
  std::vector<FileNode> nodes;
  std::vector<Named> outputs;
};

struct File {
  // Null for a call.
  const Primitive* primitive_of(const FileNode& node) const;
  const FileGraph* find_function(const std::string& name) const;

  std::vector<FileGraph> graphs;            // The main graph, and then the functions.
  std::map<std::string, size_t> functions;  // Places in `graphs`.
  std::map<std::string, Primitive> primitives;
  bool has_data_files = false;
};

File read_file(const SourcePtr& source, const DataFiles& data_files);

// For a file that contradicts itself.
[[noreturn]] void throw_damaged(std::string cause);

}  // namespace lathe::mindir
