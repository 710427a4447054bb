// A straight list of steps over arrays whose shapes are known.
//
// Steps on constants run as they are added. When the list is complete, the steps that nothing needs are dropped and the
// buffers get their places in one block of memory.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/plan/chain.h"
#include "runtime/plan/view.h"
#include "runtime/profile.h"
#include "support/threads.h"

namespace lathe::plan {

struct Step {
  std::function<void()> run;
  Activity activity;  // With the first of the nodes that it works for.
};

// The block in which buffers lie.
using Workspace = std::shared_ptr<simd::Array>;

// What the programs of one executor share. No two of them run at once.
struct Context {
  ThreadPool pool;
  Workspace workspace;
  // Allows steps that are right only for finite numbers. One that meets another kind throws `NotFinite`.
  bool assumes_finite = true;
};

struct NotFinite {};

struct Executable {
  std::vector<Step> steps;
  Workspace workspace;
};

class Program {
 public:
  using Kernel = std::function<void(float* sums, const simd::Epilogue& epilogue)>;

  explicit Program(Context& context) : context_(context) {}

  ThreadPool& pool() const { return context_.pool; }
  bool assumes_finite() const { return context_.assumes_finite; }
  // Names the node that the next steps work for.
  void begin(const Node& node) { node_ = &node; }

  // A step that writes all of `output`, or a part of it. Without `run`, it only sets room aside.
  void add(const std::vector<View>& inputs, const View& output, std::function<void()> run, Work work = Work::Tuned);
  // A step that fills the new buffer of `output` from `inputs` and nothing else, and so may run now.
  void compute(const std::vector<View>& inputs, const View& output, std::function<void()> run);
  // A step that is never dropped.
  void add_effect(const std::vector<View>& inputs, std::function<void()> run, Work work = Work::Transfer);
  // A step whose result is a matrix with `columns` columns, and which takes the elementwise steps after it along.
  View add_kernel(const std::vector<View>& inputs, Indices dims, Index columns, Kernel kernel);

  // An elementwise operation, with broadcasting.
  View map(Code code, std::vector<View> operands, Parameters parameters = {});

  void copy(const View& from, const View& to);
  // The view itself if it is dense in this order, or else a copy that is.
  View arrange(const View& view, const Order& order);
  View dense(const View& view) { return arrange(view, row_major(view.dims.size())); }

  // Replaces the context's workspace if that is too small.
  Executable finish();

 private:
  struct Draft {
    std::vector<BufferPtr> reads;
    std::vector<BufferPtr> writes;
    std::function<void()> run;
    std::shared_ptr<Chain> chain;
    Activity activity;
  };

  Draft& add_draft(const std::vector<View>& inputs, std::function<void()> run, Work work = Work::Tuned);
  std::function<void()> copier(const View& from, const View& to) const;
  BufferPtr join_chain(const Link& link);
  void drop_unneeded();
  void place_buffers();

  Context& context_;
  const Node* node_ = nullptr;
  std::vector<Draft> drafts_;
};

}  // namespace lathe::plan
