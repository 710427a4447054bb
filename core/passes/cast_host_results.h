// Gives the result of a host op the type that the model declares for it.
//
//   before:  y = demo.Op(x), declared float      after:  raw = demo.Op(x)
//                                                        y   = Cast<to = float>(raw)
//
// A callback may give any type, unless its shape rule names one.
#pragma once

#include <functional>

#include "ops/host_op.h"
#include "rewrite/pass.h"

namespace lathe {

// Builds what converts `result`, whose type may be unknown, to `type`. It is called once for each result.
using CastFactory = std::function<Value&(Rewriter&, Value& result, DataType type)>;

// Without a factory, it builds a plain Cast.
Pass cast_host_results(CastFactory make_cast = {});

// Readies a model for the executor without optimizing it: binds the ops, and runs that pass.
void attach_host_ops(Model& model, const HostOps& ops);

}  // namespace lathe
