#include "runtime/plan/chain.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lathe::plan {
namespace {

bool is_needed(const BufferPtr& buffer) { return buffer->last_reader >= 0; }

size_t times_read(const Link& link, const BufferPtr& buffer) {
  return std::ranges::count(link.operands, buffer, &Operand::buffer);
}

// The strides of an operand along `dims`, which cut its loops.
Indices strides_along(const Operand& operand, const Indices& dims) {
  View view{.buffer = operand.buffer};
  for (const Stride& loop : operand.loops) {
    view.dims.push_back(loop.size);
    view.strides.push_back(loop.step);
  }
  Indices strides = view.reshaped(dims)->strides;
  if (dims.back() == 1) strides.back() = 1;
  return strides;
}

bool only_scales(const Parameters& parameters) { return parameters.q == 0; }
bool only_shifts(const Parameters& parameters) { return parameters.p == 1; }

}  // namespace

bool Operand::is_whole() const {
  return offset == 0 && (loops.empty() ? buffer->size == 1 : loops == std::vector<Stride>{{buffer->size, 1}});
}

Chain::Chain(BufferPtr sums, Index columns)
    : count_(sums->size), cuts_{columns}, sums_(std::move(sums)), columns_(columns) {}

const Link* Chain::definition(const Operand& operand) const {
  const auto link = std::ranges::find(links_, operand.buffer, &Link::result);
  return link == links_.end() ? nullptr : &*link;
}

bool Chain::makes(const BufferPtr& buffer) const {
  return buffer == sums_ || std::ranges::contains(links_, buffer, &Link::result);
}

// All operands must be read within one nest of loops, whose innermost is a whole row of an epilogue's matrix.
bool Chain::fits(const Link& link) {
  Indices cuts = cuts_;
  size_t values = value_count_ + 1;
  for (const Operand& operand : link.operands) {
    if (makes(operand.buffer)) {
      if (!operand.is_whole()) return false;
      continue;
    }
    ++values;
    Index within = 1;
    for (size_t i = operand.loops.size(); i > 1; --i) cuts.push_back(within *= operand.loops[i - 1].size);
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  const bool nested = std::ranges::adjacent_find(cuts, [](Index a, Index b) { return b % a != 0; }) == cuts.end();
  if (!nested || values > simd::Sweep::kMostValues || (is_epilogue() && cuts.front() != columns_)) return false;
  cuts_ = std::move(cuts);
  value_count_ = values;
  return true;
}

// Joins a link to the one that feeds it where a single instruction does both. That link stays until `trim` finds that
// nothing else needs it. Returns an earlier result if the link only restores that.
BufferPtr Chain::simplify(Link& link) const {
  const Parameters own = link.parameters;
  for (size_t side = 0; link.code == Code::kMul && only_scales(own) && only_shifts(own) && side < 2; ++side) {
    const Link* gate = definition(link.operands[side]);
    if (!gate || gate->operands[0] != link.operands[1 - side]) continue;
    if (gate->code == Code::kSigmoid) link = {Code::kSilu, gate->operands, {}, link.result};
    if (gate->code == Code::kHardSigmoid) link = {Code::kHardSwish, gate->operands, gate->parameters, link.result};
  }
  const Link* before = link.operands.size() == 1 ? definition(link.operands[0]) : nullptr;
  if (!before) return nullptr;
  const Parameters earlier = before->parameters;
  const auto become = [&](Code code, Parameters parameters) {
    link = {code, before->operands, parameters, link.result};
  };
  const bool saturates = link.code == Code::kErf || link.code == Code::kTanh;

  if (link.code == Code::kClamp && before->code == Code::kAffine) {
    become(Code::kHardSigmoid, {earlier.p, earlier.q, own.low, own.high});
  } else if (saturates && before->code == Code::kAffine && only_scales(earlier)) {
    become(link.code, {earlier.p * own.p, own.q});
  } else if (link.code == Code::kAffine && only_shifts(own) && only_scales(earlier) &&
             (before->code == Code::kErf || before->code == Code::kTanh)) {
    become(before->code, {earlier.p, own.q});
  } else if (link.code == Code::kAffine && before->code == Code::kMul && only_scales(earlier) && only_shifts(earlier)) {
    become(Code::kMul, own);
  } else if (link.code == Code::kAffine && before->code == Code::kAffine && only_shifts(own) && only_shifts(earlier)) {
    // A quantizer adds its zero point to a small integer, and the dequantizer takes it off again.
    const Link* rounding = definition(before->operands[0]);
    if (rounding && rounding->code == Code::kRoundClamp && own.q == -earlier.q && std::abs(own.q) <= 65536 &&
        own.q == std::round(own.q)) {
      return rounding->result;
    }
  }
  return nullptr;
}

BufferPtr Chain::append(Link link) {
  if (!fits(link)) return nullptr;
  if (BufferPtr earlier = simplify(link)) return earlier;
  return links_.emplace_back(std::move(link)).result;
}

bool Chain::trim() {
  const auto readers_from = [&](size_t first, const BufferPtr& buffer) {
    size_t count = 0;
    for (size_t i = first; i < links_.size(); ++i) count += times_read(links_[i], buffer);
    return count;
  };
  for (size_t i = links_.size(); i-- > 0;) {
    if (!is_needed(links_[i].result) && readers_from(i + 1, links_[i].result) == 0) links_.erase(links_.begin() + i);
  }
  if (!is_epilogue()) return !links_.empty();
  while (!is_needed(sums_) && readers_from(0, sums_) == 1) {
    const auto reader = std::ranges::find_if(links_, [&](const Link& link) { return times_read(link, sums_) > 0; });
    if (!absorb(*reader)) break;
    sums_ = reader->result;
    links_.erase(reader);
  }
  sums_target_ = is_needed(sums_) || links_.empty() ? sums_ : links_.back().result;
  return is_needed(sums_target_);
}

// The values of a constant that varies at most from column to column.
std::optional<std::vector<float>> Chain::column_constants(const Operand& operand) const {
  if (!operand.buffer->is_constant()) return std::nullopt;
  const Indices strides = strides_along(operand, dims());
  if (std::any_of(strides.begin(), strides.end() - 1, [](Index stride) { return stride != 0; })) return std::nullopt;
  std::vector<float> values(columns_);
  for (Index i = 0; i < columns_; ++i) values[i] = operand.buffer->data[operand.offset + (i * strides.back())];
  return values;
}

bool Chain::absorb(const Link& link) {
  if (epilogue_.clamps()) return false;
  const Parameters& parameters = link.parameters;
  const auto each_column = [&](float value) { return std::vector<float>(columns_, value); };
  if (link.code == Code::kAffine) return absorb_affine(each_column(parameters.p), each_column(parameters.q));
  if (link.code == Code::kClamp || link.code == Code::kHardSigmoid) {
    if (!absorb_affine(each_column(parameters.p), each_column(parameters.q))) return false;
    epilogue_.low = parameters.low;
    epilogue_.high = parameters.high;
    return true;
  }
  if (link.operands.size() != 2) return false;
  const bool sums_first = link.operands[0].buffer == sums_;
  const Operand& other = link.operands[sums_first ? 1 : 0];
  std::optional<std::vector<float>> values = column_constants(other);
  if (!values) {
    const bool is_dense = other.loops == Operand(View::allocate({count_})).loops;
    if (link.code != Code::kAdd || residual_ || makes(other.buffer) || !is_dense) return false;
    residual_ = other;
    return true;
  }
  if (link.code == Code::kAdd) return absorb_affine(each_column(1), *values);
  if (link.code == Code::kMul) {
    for (float& value : *values) value *= parameters.p;
    return absorb_affine(*values, each_column(parameters.q));
  }
  if (link.code != Code::kSub || !sums_first) return false;
  for (float& value : *values) value = -value;
  return absorb_affine(each_column(1), *values);
}

// Scaling and shifting twice is not quite doing it once, so extreme values, where it would show, are left alone.
bool Chain::absorb_affine(const std::vector<float>& scale, const std::vector<float>& bias) {
  const auto all_are = [](const std::vector<float>& values, float neutral) {
    return std::ranges::all_of(values, [&](float value) { return value == neutral; });
  };
  const auto are_moderate = [](std::span<const float> values) {
    return std::ranges::all_of(values, [](float value) { return std::abs(value) < 1e5F; });
  };
  const bool scales = !all_are(scale, 1);
  if (!scales && all_are(bias, 0)) return true;
  const bool has_earlier = scale_.data() || bias_.data() || residual_;
  if (has_earlier &&
      !(are_moderate(scale) && are_moderate(bias) && are_moderate({bias_.data(), bias_.data() + bias_.size()}))) {
    return false;
  }
  if (scales && residual_) return false;
  if (scales && scale_.data()) {
    for (Index i = 0; i < columns_; ++i) scale_.data()[i] *= scale[i];
  } else if (scales) {
    scale_ = simd::Array(scale);
  }
  if (bias_.data()) {
    for (Index i = 0; i < columns_; ++i) bias_.data()[i] = (bias_.data()[i] * scale[i]) + bias[i];
  } else if (!all_are(bias, 0)) {
    bias_ = simd::Array(bias);
  }
  return true;
}

std::vector<BufferPtr> Chain::reads() const {
  std::vector<BufferPtr> buffers;
  if (residual_) buffers.push_back(residual_->buffer);
  for (const Link& link : links_) {
    for (const Operand& operand : link.operands) {
      if (!makes(operand.buffer)) buffers.push_back(operand.buffer);
    }
  }
  return buffers;
}

std::vector<BufferPtr> Chain::writes() const {
  std::vector<BufferPtr> buffers;
  if (is_epilogue() && is_needed(sums_)) buffers.push_back(sums_);
  for (const Link& link : links_) {
    if (is_needed(link.result)) buffers.push_back(link.result);
  }
  return buffers;
}

Indices Chain::dims() const {
  Indices dims;
  Index outside = count_;
  for (size_t i = cuts_.size(); i-- > 0; outside = cuts_[i]) dims.push_back(outside / cuts_[i]);
  if (dims.empty()) dims.push_back(1);
  dims.push_back(outside);
  return dims;
}

void Chain::bind() {
  epilogue_.scale = scale_.data();
  epilogue_.bias = bias_.data();
  if (residual_) epilogue_.residual = residual_->buffer->data + residual_->offset;
  if (links_.empty()) return;

  const Indices sweep_dims = dims();
  std::vector<Operand> operands;
  std::vector<simd::SweepInput> inputs;
  for (const Link& link : links_) {
    for (const Operand& operand : link.operands) {
      if (definition(operand) || std::ranges::contains(operands, operand)) continue;
      operands.push_back(operand);
      const float* data = operand.buffer == sums_ ? sums() : operand.buffer->data + operand.offset;
      inputs.push_back({data, strides_along(operand, sweep_dims)});
    }
  }
  std::vector<simd::Instruction> program;
  for (const Link& link : links_) {
    simd::Instruction instruction{link.code, {}, link.parameters, link.result->data};
    for (size_t i = 0; i < link.operands.size(); ++i) {
      const Link* source = definition(link.operands[i]);
      instruction.operands[i] =
          static_cast<int>(source ? std::ssize(operands) + (source - links_.data())
                                  : std::ranges::find(operands, link.operands[i]) - operands.begin());
    }
    program.push_back(instruction);
  }
  sweep_ = std::make_unique<simd::Sweep>(sweep_dims, std::move(inputs), std::move(program));
  epilogue_.rest = sweep_.get();
}

}  // namespace lathe::plan
