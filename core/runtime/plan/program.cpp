#include "runtime/plan/program.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "kernels/simd/copy.h"
#include "support/bytes.h"

namespace lathe::plan {
namespace {

bool all_constant(const std::vector<View>& views) { return std::ranges::all_of(views, &View::is_constant); }

void make_constant(Buffer& buffer) {
  buffer.storage = simd::Array(buffer.size);
  buffer.data = buffer.storage.data();
}

// Turns an operand that is one number into a parameter, where that gives the same result.
void embed_number(Code& code, std::vector<View>& operands, Parameters& parameters) {
  if (operands.size() != 2) return;
  const size_t side = operands[1].number() ? 1 : 0;
  const std::optional<float> number = operands[side].number();
  if (!number || std::isnan(*number) || parameters.p != 1 || parameters.q != 0) return;
  switch (code) {
    case Code::kAdd: parameters = {1, *number}; break;
    case Code::kSub: parameters = side == 1 ? Parameters{1, -*number} : Parameters{-1, *number}; break;
    case Code::kMul: parameters = {*number}; break;
    case Code::kMax: parameters = {.low = *number}; break;
    case Code::kMin: parameters = {.high = *number}; break;
    default: return;
  }
  code = code == Code::kMax || code == Code::kMin ? Code::kClamp : Code::kAffine;
  operands.erase(operands.begin() + static_cast<Index>(side));
}

// The layout of the operand that is likeliest to be still in the cache, and to let the operation join its step.
Order order_for(const std::vector<View>& operands) {
  return std::ranges::max_element(
             operands, {}, [](const View& view) { return std::pair(!view.is_broadcast(), view.buffer->last_writer); })
      ->order();
}

// The view with one position on each axis along which it only repeats itself.
View without_repeats(View view) {
  for (Index axis = 0; axis < view.rank(); ++axis) view.dims[axis] = view.strides[axis] == 0 ? 1 : view.dims[axis];
  return view;
}

// Hands out ranges of a block, the lowest that fits first, so that the memory in use stays compact.
class Ranges {
 public:
  int64_t take(int64_t size) {
    const auto hole =
        std::ranges::find_if(holes_, [&](const auto& range) { return range.second - range.first >= size; });
    const auto [begin, end] = *hole;
    holes_.erase(hole);
    if (begin + size < end) holes_[begin + size] = end;
    extent_ = std::max(extent_, begin + size);
    return begin;
  }

  void give_back(int64_t begin, int64_t size) {
    int64_t end = begin + size;
    if (const auto after = holes_.extract(end)) end = after.mapped();
    const auto next = holes_.lower_bound(begin);
    const bool joins = next != holes_.begin() && std::prev(next)->second == begin;
    (joins ? std::prev(next)->second : holes_[begin]) = end;
  }

  int64_t extent() const { return extent_; }

 private:
  std::map<int64_t, int64_t> holes_{{0, std::numeric_limits<int64_t>::max()}};
  int64_t extent_ = 0;
};

}  // namespace

Program::Draft& Program::add_draft(const std::vector<View>& inputs, std::function<void()> run, Work work) {
  Draft& draft = drafts_.emplace_back(Draft{.run = std::move(run), .activity = {node_, work}});
  for (const View& input : inputs) draft.reads.push_back(input.buffer);
  return draft;
}

void Program::add(const std::vector<View>& inputs, const View& output, std::function<void()> run, Work work) {
  output.buffer->last_writer = std::ssize(drafts_);
  add_draft(inputs, std::move(run), work).writes = {output.buffer};
}

void Program::compute(const std::vector<View>& inputs, const View& output, std::function<void()> run) {
  if (all_constant(inputs)) {
    make_constant(*output.buffer);
    run();
  } else {
    add(inputs, output, std::move(run));
  }
}

void Program::add_effect(const std::vector<View>& inputs, std::function<void()> run, Work work) {
  add_draft(inputs, std::move(run), work);
}

View Program::add_kernel(const std::vector<View>& inputs, Indices dims, Index columns, Kernel kernel) {
  View sums = View::allocate(std::move(dims));
  sums.buffer->last_writer = std::ssize(drafts_);
  const auto chain = std::make_shared<Chain>(sums.buffer, columns);
  add_draft(inputs, [chain, kernel = std::move(kernel)] { kernel(chain->sums(), chain->epilogue()); }).chain = chain;
  return sums;
}

View Program::map(Code code, std::vector<View> operands, Parameters parameters) {
  Indices dims;
  for (const View& operand : operands) dims = broadcast_dims(dims, operand.dims);
  for (View& operand : operands) operand = operand.broadcast(dims);
  embed_number(code, operands, parameters);
  const Order order = order_for(operands);
  View result = View::allocate(dims, order);

  Link link{code, {}, parameters, result.buffer};
  for (View& operand : operands) {
    const std::vector<Stride> loops = loops_over(operand.permuted(order));
    if (!loops.empty() && loops.back().step != 0 && loops.back().step != 1) {
      operand = arrange(without_repeats(operand), order).broadcast(dims);
    }
    link.operands.emplace_back(operand.permuted(order));
  }
  if (BufferPtr joined = all_constant(operands) ? nullptr : join_chain(link)) {
    result.buffer = std::move(joined);
    return result;
  }
  const auto chain = std::make_shared<Chain>(result.count());
  chain->append(std::move(link));
  compute(operands, result, [chain, &pool = pool()] {
    if (!chain->epilogue().rest) chain->bind();
    chain->epilogue().rest->run(pool);
  });
  if (!result.is_constant()) drafts_.back().chain = chain;
  return result;
}

// A link can join the step that makes the last of its operands, or the latest step of all.
BufferPtr Program::join_chain(const Link& link) {
  Index latest = 0;
  for (const Operand& operand : link.operands) latest = std::max(latest, operand.buffer->last_writer);
  for (const Index index : {latest, std::ssize(drafts_) - 1}) {
    Chain* chain = drafts_[index].chain.get();
    if (!chain || chain->count() != link.result->size || (index != latest && chain->is_epilogue())) continue;
    if (BufferPtr result = chain->append(link)) {
      result->last_writer = index;
      return result;
    }
  }
  return nullptr;
}

std::function<void()> Program::copier(const View& from, const View& to) const {
  return [from, to, copy = simd::Copy(to.dims, from.broadcast(to.dims).strides, to.strides), &pool = pool()] {
    copy.run(from.data(), to.data(), pool);
  };
}

void Program::copy(const View& from, const View& to) {
  if (to.count() > 0) add({from}, to, copier(from, to));
}

View Program::arrange(const View& view, const Order& order) {
  if (view.is_dense(order)) return view;
  View result = View::allocate(view.dims, order);
  compute({view}, result, copier(view, result));
  return result;
}

void Program::drop_unneeded() {
  for (Index index = std::ssize(drafts_); index-- > 0;) {
    Draft& draft = drafts_[index];
    const bool is_needed =
        draft.chain ? draft.chain->trim() : draft.writes.empty() || draft.writes[0]->last_reader >= 0;
    if (!is_needed) {
      draft = {};
      continue;
    }
    if (draft.chain) {
      if (!draft.chain->is_epilogue()) draft.reads.clear();
      for (BufferPtr& buffer : draft.chain->reads()) draft.reads.push_back(std::move(buffer));
      draft.writes = draft.chain->writes();
    }
    std::erase_if(draft.reads, [](const BufferPtr& buffer) { return buffer->is_constant(); });
    for (const BufferPtr& buffer : draft.reads) buffer->last_reader = std::max(buffer->last_reader, index);
  }
}

void Program::place_buffers() {
  Workspace& workspace = context_.workspace;
  const auto room_for = [](const Buffer& buffer) { return simd::round_up(buffer.size, simd::kSlack); };
  Ranges ranges;
  for (Index index = 0; index < std::ssize(drafts_); ++index) {
    for (const BufferPtr& buffer : drafts_[index].writes) {
      if (buffer->place < 0) buffer->place = ranges.take(room_for(*buffer));
    }
    for (const BufferPtr& buffer : drafts_[index].reads) {
      if (buffer->last_reader != index) continue;
      ranges.give_back(buffer->place, room_for(*buffer));
      buffer->last_reader = -1;
    }
  }
  // Earlier programs keep the block that they have. Doubling bounds the sum of all of them.
  const int64_t present = workspace ? workspace->size() : 0;
  if (!workspace || ranges.extent() > present) {
    const size_t bytes = addressable(std::max(ranges.extent(), 2 * present) * sizeof(float));
    workspace = std::make_shared<simd::Array>(static_cast<Index>(bytes / sizeof(float)));
  }
  for (const Draft& draft : drafts_) {
    for (const BufferPtr& buffer : draft.writes) buffer->data = workspace->data() + buffer->place;
  }
}

Executable Program::finish() {
  drop_unneeded();
  place_buffers();
  Executable executable{.workspace = context_.workspace};
  for (Draft& draft : drafts_) {
    if (draft.chain) draft.chain->bind();
    if (draft.run) executable.steps.push_back({std::move(draft.run), draft.activity});
  }
  drafts_.clear();
  return executable;
}

}  // namespace lathe::plan
