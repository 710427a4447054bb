// Ops that the program around Graphlathe implements with a callback.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/model.h"
#include "tensor/datum.h"

namespace lathe {

// Both callbacks get null for an omitted input, and give one result for each output of the node.
struct HostOp {
  // With its domain, such as `demo.Log`.
  std::string name;
  std::function<std::vector<Datum>(const Operation&, std::span<const Datum* const>)> run;
  // Optional. It is asked once the ranks of the input tensors are known, and each run is held to what it says.
  std::function<std::vector<Abstract>(const Operation&, std::span<const Abstract* const>)> infer;
};

// The records of some host ops. It, or a copy of it, must outlive the models that it has bound.
class HostOps {
 public:
  // Throws an `Error` if the name has no domain, or is taken.
  void add(HostOp op);
  // Makes the model's nodes of these ops known ones, with effects. Throws an `Error` for a node that cannot be.
  void bind_ops(Model& model) const;

  bool empty() const { return records_.empty(); }

  struct Record;

 private:
  std::vector<std::shared_ptr<const Record>> records_;
};

bool is_host_op(const Operation& op);

}  // namespace lathe
