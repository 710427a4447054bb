#include "runtime/plan/products.h"

#include <algorithm>
#include <utility>

#include "kernels/simd/product.h"
#include "kernels/simd/winograd.h"
#include "runtime/plan/arrays.h"

namespace lathe::plan {
namespace {

View channels_last(const View& image) { return image.permuted(with_innermost(row_major(image.rank()), 1)); }
View channels_first(const View& pixels) {
  return pixels.permuted(inverse(with_innermost(row_major(pixels.rank()), 1)));
}

View leading_axes(const View& x, Index count) { return x.permuted(row_major(count)); }

void set_rows(simd::ProductShape& shape, const View& starts) {
  const std::vector<Stride> loops = loops_over(starts);
  shape.rows = starts.count();
  if (loops.size() > 1) shape.row_offsets = starts.offsets();
  if (loops.size() == 1) shape.row_stride = loops[0].step;
}

View add_product(Program& program, const View& a, const View& packed, simd::ProductShape shape, Indices dims) {
  shape.columns = packed.dims.back();
  const Index columns = shape.output_columns = dims.back();
  ThreadPool& pool = program.pool();
  const auto product = std::make_shared<simd::Product>(std::move(shape), pool.size());
  return program.add_kernel({a, packed}, std::move(dims), columns,
                            [=, &pool](float* sums, const simd::Epilogue& epilogue) {
                              product->run(a.data(), packed.data(), sums, epilogue, pool);
                            });
}

// One product for each group of channels, side by side in the output.
std::vector<simd::ProductPart> parts_for_groups(const View& packed, Index channels_in_group) {
  std::vector<simd::ProductPart> parts(packed.dims[0]);
  for (Index group = 0; group < std::ssize(parts); ++group) {
    parts[group] = {group * channels_in_group, group * packed.strides[0], 0, group * packed.dims.back()};
  }
  return parts;
}

simd::Window window_of(Index batch, Index channels, const WindowAxes& axes) {
  return {batch, channels, axes.size() == 2 ? axes[0] : simd::WindowAxis(), axes.back()};
}

Indices pixel_dims(Index batch, const WindowAxes& axes, Index simd::WindowAxis::* size, Index channels) {
  Indices dims{batch};
  for (const simd::WindowAxis& axis : axes) dims.push_back(axis.*size);
  dims.push_back(channels);
  return dims;
}

// Makes zeros that were put round an image part of the window's own padding.
View take_over_padding(const View& pixels, WindowAxes& axes) {
  Margins margins{Indices(pixels.rank()), Indices(pixels.rank())};
  View inside = strip_zeros(pixels, margins);
  if (inside.dims.front() != pixels.dims.front() || inside.dims.back() != pixels.dims.back()) return pixels;
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].input = inside.dims[i + 1];
    axes[i].pad_begin += margins.before[i + 1];
    axes[i].pad_end += margins.after[i + 1];
  }
  return inside;
}

}  // namespace

View pack(Program& program, const View& b, Index batch_rank) {
  const Index columns = b.dims.back();
  Indices dims = leading_axes(b, batch_rank).dims;
  const Index depth = b.count() / simd::product_of(dims) / columns;
  dims.push_back(simd::packed_size(depth, columns));
  View packed = View::allocate(dims).with_axis(batch_rank);
  packed.dims[batch_rank] = depth;
  packed.dims.back() = columns;
  program.compute({b}, packed, [=, &pool = program.pool()] {
    simd::pack(b.data(), b.dims, b.strides, batch_rank, packed.data(), pool);
  });
  return packed;
}

View pair_up(Program& program, const View& x, Index axis) {
  Margins margins{Indices(x.rank()), Indices(x.rank())};
  margins.after[axis] = x.dims[axis] % 2;
  const View halves = pad(program, x, margins, 0, x.order()).split(axis, 2);
  return program.map(Code::kPair, {halves.at(axis, 0), halves.at(axis, 1)});
}

View multiply(Program& program, const View& a, const View& packed, bool pairs) {
  const View left = a.has_contiguous_rows() ? a : program.arrange(a, with_innermost(a.order(), a.rank() - 1));
  const View left_batch = leading_axes(left, a.rank() - 2);
  const View right_batch = leading_axes(packed, packed.rank() - 2);
  Indices dims = broadcast_dims(left_batch.dims, right_batch.dims);
  simd::ProductShape shape{.runs = {{0, a.dims.back()}}, .pairs = pairs};
  if (right_batch.count() == 1) {
    set_rows(shape, leading_axes(left, a.rank() - 1));
  } else {
    set_rows(shape, left.permuted({a.rank() - 2}));
    const Indices lefts = left_batch.broadcast(dims).offsets();
    const Indices rights = right_batch.broadcast(dims).offsets();
    shape.parts.resize(lefts.size());
    for (Index i = 0; i < std::ssize(lefts); ++i) shape.parts[i] = {lefts[i], rights[i], i * shape.rows, 0};
  }
  dims.insert(dims.end(), {a.dims[a.rank() - 2], packed.dims.back()});
  return add_product(program, left, packed, std::move(shape), std::move(dims));
}

Convolution::Convolution(const Program& program, WindowAxes axes, Index batch, const Indices& weights, Index groups,
                         bool integers)
    : axes_(std::move(axes)),
      groups_(groups),
      filters_(weights[0]),
      method_(integers ? Method::kIntegerProduct : Method::kProduct) {
  // Up to this many products of 9-bit integers add up exactly in a float.
  constexpr Index kMostExactTaps = 256;
  const bool is_exact = !integers || simd::product_of(weights) / filters_ <= kMostExactTaps;
  if (weights[1] == 1 && groups > 1 && axes_.size() <= 2 && is_exact) method_ = Method::kDepthwise;
  if (program.assumes_finite() && !integers && groups == 1 && axes_.size() == 2 &&
      simd::Winograd::pays(window_of(batch, weights[1], axes_), filters_)) {
    method_ = Method::kWinograd;
  }
}

View Convolution::prepare(Program& program, const View& weights) const {
  if (method_ == Method::kDepthwise)
    return program.dense(weights.permuted(with_innermost(row_major(weights.rank()), 0)));
  if (method_ == Method::kWinograd) {
    const View taps = program.dense(weights.permuted({2, 3, 1, 0}));
    const View points = View::allocate({simd::Winograd::kPoints, weights.dims[1], filters_});
    program.compute({taps}, points,
                    [=] { simd::Winograd::transform_filters(taps.data(), points.data(), taps.count() / 9); });
    return pack(program, points, 1);
  }
  const View words = method_ == Method::kIntegerProduct ? pair_up(program, weights, 1) : weights;
  // To [group, taps..., channel, filter].
  const View grouped = words.split(0, groups_);
  return pack(program, grouped.permuted(with_innermost(with_innermost(row_major(grouped.rank()), 2), 1)), 1);
}

View Convolution::apply(Program& program, const View& image, const View& prepared) const {
  WindowAxes axes = axes_;
  const View pixels = take_over_padding(channels_last(image), axes);
  if (method_ == Method::kWinograd) return channels_first(winograd(program, pixels, axes, prepared));
  return channels_first(method_ == Method::kDepthwise ? depthwise(program, pixels, axes, prepared)
                                                      : product(program, pixels, axes, prepared));
}

View Convolution::depthwise(Program& program, const View& pixels, const WindowAxes& axes, const View& weights) const {
  // Each channel is repeated for each of its filters.
  Indices repeated = pixels.dims;
  repeated.push_back(filters_ / groups_);
  const View source = program.dense(pixels.with_axis(pixels.rank()).broadcast(repeated));
  const simd::Window window = window_of(pixels.dims[0], filters_, axes);
  return program.add_kernel({source, weights}, pixel_dims(window.batch, axes, &simd::WindowAxis::output, filters_),
                            filters_, [=, &pool = program.pool()](float* sums, const simd::Epilogue& epilogue) {
                              simd::convolve_depthwise(window, source.data(), weights.data(), sums, epilogue, pool);
                            });
}

View Convolution::winograd(Program& program, const View& pixels, const WindowAxes& axes, const View& packed) const {
  const View source = program.dense(pixels);
  ThreadPool& pool = program.pool();
  const auto kernel =
      std::make_shared<simd::Winograd>(window_of(pixels.dims[0], pixels.dims[3], axes), filters_, pool.size());
  const View scratch = View::allocate({kernel->scratch_size()});
  program.add({}, scratch, nullptr);
  return program.add_kernel({source, packed, scratch},
                            pixel_dims(pixels.dims[0], axes, &simd::WindowAxis::output, filters_), filters_,
                            [=, &pool](float* sums, const simd::Epilogue& epilogue) {
                              if (!kernel->run(source.data(), packed.data(), scratch.data(), sums, epilogue, pool))
                                throw NotFinite();
                            });
}

View Convolution::product(Program& program, View pixels, const WindowAxes& axes, const View& packed) const {
  const Index last = pixels.rank() - 1;
  if (method_ == Method::kIntegerProduct) {
    const View words = pair_up(program, pixels.split(last, groups_), last + 1);
    pixels.dims.back() = groups_ * words.dims.back();
    pixels = reshape(program, words, pixels.dims);
  }
  Margins margins{pixel_dims(0, axes, &simd::WindowAxis::pad_begin, 0),
                  pixel_dims(0, axes, &simd::WindowAxis::pad_end, 0)};
  pixels = pad(program, pixels, margins, 0, row_major(pixels.rank()));
  if (!pixels.has_contiguous_rows()) pixels = program.dense(pixels);

  View starts = leading_axes(pixels, last);
  View taps = starts.at(0, 0);
  for (Index i = 0; i < std::ssize(axes); ++i) {
    starts = starts.sliced(i + 1, 0, axes[i].output, axes[i].stride);
    taps = taps.sliced(i, 0, axes[i].kernel, axes[i].dilation);
  }
  const Index channels = pixels.dims.back() / groups_;
  simd::ProductShape shape{.parts = parts_for_groups(packed, channels), .pairs = method_ == Method::kIntegerProduct};
  set_rows(shape, starts);
  for (const Index offset : taps.offsets()) {
    const bool continues = !shape.runs.empty() && shape.runs.back().offset + shape.runs.back().length == offset;
    (continues ? shape.runs.back() : shape.runs.emplace_back(offset, 0)).length += channels;
  }
  return add_product(program, pixels, packed, std::move(shape),
                     pixel_dims(pixels.dims[0], axes, &simd::WindowAxis::output, filters_));
}

// To [group, channel, taps and filter].
View pack_transposed(Program& program, const View& weights, Index groups) {
  const Index channels = weights.dims[0];
  return pack(program,
              reshape(program, channels_last(weights), {groups, channels / groups, weights.count() / channels}), 1);
}

View convolve_transposed(Program& program, const View& image, const WindowAxes& axes, const View& packed) {
  const View pixels = program.dense(channels_last(image));
  const Index groups = packed.dims[0];
  simd::Window window = window_of(image.dims[0], 0, axes);
  const Index tap_count = window.y.kernel * window.x.kernel;
  window.channels = groups * packed.dims.back() / tap_count;

  simd::ProductShape shape{.runs = {{0, packed.dims[1]}}, .parts = parts_for_groups(packed, packed.dims[1])};
  set_rows(shape, leading_axes(pixels, pixels.rank() - 1));
  Indices dims{shape.rows, groups * packed.dims.back()};
  const View by_group = add_product(program, pixels, packed, std::move(shape), std::move(dims));
  const View taps = program.dense(by_group.split(1, groups).split(2, tap_count).permuted({0, 2, 1, 3}));
  const View result = View::allocate(pixel_dims(window.batch, axes, &simd::WindowAxis::input, window.channels));
  program.add({taps}, result,
              [=, &pool = program.pool()] { simd::add_taps(window, taps.data(), result.data(), pool); });
  return channels_first(result);
}

View pool(Program& program, const View& image, const WindowAxes& axes, simd::Pooling pooling) {
  const View source = program.dense(channels_last(image));
  const simd::Window window = window_of(image.dims[0], image.dims[1], axes);
  const View result = View::allocate(pixel_dims(window.batch, axes, &simd::WindowAxis::output, window.channels));
  program.compute({source}, result, [=, &pool = program.pool()] {
    simd::pool_windows(window, pooling, source.data(), result.data(), pool);
  });
  return channels_first(result);
}

}  // namespace lathe::plan
