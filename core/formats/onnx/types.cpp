#include "formats/onnx/types.h"

#include <algorithm>
#include <array>

#include "formats/onnx/fields.h"
#include "ir/model.h"
#include "support/error.h"

namespace lathe::onnx {
namespace {

// The message of one kind of type, and the numbers of its parts. 0 is a part that it lacks.
struct Layout {
  ValueKind kind;
  uint32_t field;
  uint32_t dtype;
  uint32_t shape;
  uint32_t inner;
};

constexpr auto kLayouts = std::to_array<Layout>({
    {ValueKind::Tensor, TypeField::kTensor, 1, 2, 0},
    {ValueKind::SparseTensor, TypeField::kSparseTensor, 1, 2, 0},
    {ValueKind::Sequence, TypeField::kSequence, 0, 0, 1},
    {ValueKind::Optional, TypeField::kOptional, 0, 0, 1},
    {ValueKind::Map, TypeField::kMap, 1, 0, 2},
});

DeclaredDim read_dim(WireReader in) {
  DeclaredDim dim;
  while (in.next()) {
    switch (in.number()) {
      case DimField::kValue: dim.size = in.integer(); break;
      case DimField::kParam: dim.size = in.text(); break;
      default: in.copy_to(dim.extra);
    }
  }
  return dim;
}

// `fields` within a field of that number. Protobuf merges it with the one that we write, so nothing is lost.
void keep_within(uint32_t field, const Extra& fields, Extra& extra) {
  if (fields.empty()) return;
  WireWriter out;
  out.text(field, fields);
  extra += out.to_bytes();
}

// Returns the unknown fields.
Extra read_shape(WireReader in, std::vector<DeclaredDim>& dims) {
  Extra unknown;
  while (in.next()) {
    if (in.number() != ShapeField::kDim) {
      in.copy_to(unknown);
      continue;
    }
    if (std::ssize(dims) == kMaxRank) fail("a declared shape has more than {} axes", kMaxRank);
    dims.push_back(read_dim(in.message()));
  }
  return unknown;
}

// False if the element type is newer than we are.
bool read_parts(WireReader in, const Layout& layout, Type& type, int depth) {
  if (type.kind != layout.kind) type = {.kind = layout.kind, .extra = std::move(type.extra)};
  Extra unknown;
  while (in.next()) {
    if (in.number() == layout.dtype) {
      const auto dtype = data_type_from_number(in.integer());
      if (!dtype && in.integer() != 0) return false;
      type.dtype = dtype.value_or(DataType::Undefined);
    } else if (in.number() == layout.shape) {
      if (!type.shape) type.shape.emplace();
      keep_within(layout.shape, read_shape(in.message(), *type.shape), unknown);
    } else if (in.number() == layout.inner) {
      type.inner.clear();
      type.inner.push_back(read_type(in.message(), depth + 1));
    } else {
      in.copy_to(unknown);
    }
  }
  keep_within(layout.field, unknown, type.extra);
  return true;
}

void write_dim(WireWriter& out, const DeclaredDim& dim) {
  out.message(ShapeField::kDim, [&] {
    if (const auto* value = std::get_if<int64_t>(&dim.size)) out.integer(DimField::kValue, *value);
    if (const auto* name = std::get_if<std::string>(&dim.size)) out.text(DimField::kParam, *name);
    out.raw(dim.extra);
  });
}

void write_parts(WireWriter& out, const Layout& layout, const Type& type) {
  if (layout.dtype != 0 && type.dtype != DataType::Undefined) out.integer(layout.dtype, static_cast<int>(type.dtype));
  if (layout.shape != 0 && type.shape) {
    out.message(layout.shape, [&] {
      for (const DeclaredDim& dim : *type.shape) write_dim(out, dim);
    });
  }
  if (layout.inner != 0 && !type.inner.empty()) write_type(out, layout.inner, type.inner[0]);
}

}  // namespace

Type read_type(WireReader in, int depth) {
  if (depth > kMaxNesting) fail("types are nested more than {} deep", kMaxNesting);
  Type type;
  while (in.next()) {
    const auto layout = std::ranges::find(kLayouts, in.number(), &Layout::field);
    if (layout != kLayouts.end()) {
      if (read_parts(in.message(), *layout, type, depth)) continue;
      type = {.extra = std::move(type.extra)};
    }
    in.copy_to(type.extra);
  }
  return type;
}

void write_type(WireWriter& out, uint32_t field, const Type& type) {
  out.message(field, [&] {
    const auto layout = std::ranges::find(kLayouts, type.kind, &Layout::kind);
    if (layout != kLayouts.end()) out.message(layout->field, [&] { write_parts(out, *layout, type); });
    out.raw(type.extra);
  });
}

}  // namespace lathe::onnx
