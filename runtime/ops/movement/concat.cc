#include "runtime/ops/movement/concat.h"

#include <algorithm>
#include <cstring>

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

Dim part_length(const Operand& lengths, Dim whole, size_t part, size_t parts) {
  if (lengths.present()) return lengths.entry(part);
  const Dim usual = ceil_divide(whole, static_cast<int64_t>(parts));
  return part + 1 < parts ? usual : whole - usual * static_cast<int64_t>(part);
}

}  // namespace

void Concat::attributes(Fields& field) { field.integer("axis", axis); }

void Concat::infer(Operands in, Results out) const {
  const auto is_alike = [&](const Operand& part) {
    return part.type().quantization == in[0].type().quantization;
  };
  if (std::all_of(in.begin(), in.end(), is_alike)) keep_quantization(in[0], out[0]);
  std::optional<Shape> shape;
  Dim length = 0;
  for (const Operand& part : in) {
    require_element(part, in[0].element(), "a part");
    if (!part.type().shape) {
      length = Dim::unknown();
      continue;
    }
    const Shape& dims = part.dims();
    if (!shape) shape = dims;
    require_rank(part, shape->size(), "a part");
    const size_t along = normalize_axis(axis, dims.size());
    for (size_t at = 0; at < dims.size(); ++at) {
      if (at != along) (*shape)[at] = unify((*shape)[at], dims[at], "the parts' sizes off the joined axis");
    }
    length = length + dims[along];
  }
  if (shape) (*shape)[normalize_axis(axis, shape->size())] = length;
  out[0].shape = shape;
}

void Concat::run(Inputs in, Outputs out, Scratch&) const {
  const size_t rows = split_at(out[0].extents, normalize_axis(axis, out[0].rank())).outer;
  const size_t pitch = out[0].bytes() / rows;
  std::byte* column = out[0].mutable_address();
  for (size_t part = 0; part < in.size(); ++part) {
    const size_t width = in[part].bytes() / rows;
    for (size_t row = 0; width > 0 && row < rows; ++row) {
      std::memcpy(column + row * pitch, in[part].address(0) + row * width, width);
    }
    column += width;
  }
}

void Split::attributes(Fields& field) { field.integer("axis", axis); }

void Split::infer(Operands in, Results out) const {
  Shape shape = in[0].dims();
  const size_t along = normalize_axis(axis, shape.size());
  const Dim whole = shape[along];
  shape[along] = Dim::unknown();
  for (TensorType& part : out) part.shape = shape;

  if (in[1].present()) {
    const size_t count = list_length(in[1], "the lengths");
    require(count == out.size(), "{} lengths are given for {} parts", count, out.size());
  }
  Dim total = 0;
  for (size_t part = 0; part < out.size(); ++part) {
    shape[along] = part_length(in[1], whole, part, out.size());
    require(!below(shape[along], 0), "part {} of an axis of {} would have length {}", part, whole,
            shape[along]);
    out[part].shape = shape;
    total = total + shape[along];
  }
  require(!differ(total, whole), "the lengths add up to {}, and the axis has {}", total, whole);
}

void Split::run(Inputs in, Outputs out, Scratch&) const {
  const size_t rows = split_at(in[0].extents, normalize_axis(axis, in[0].rank())).outer;
  const size_t pitch = in[0].bytes() / rows;
  const std::byte* column = in[0].address(0);
  for (const MutableTensor& part : out) {
    const size_t width = part.bytes() / rows;
    for (size_t row = 0; width > 0 && row < rows; ++row) {
      std::memcpy(part.mutable_address() + row * width, column + row * pitch, width);
    }
    column += width;
  }
}

AxisMap Concat::map_axes(Operands in) const {
  return {.axes = AxisMap::along(axis, in[0].rank()).axes, .data_inputs = in.size()};
}

}  // namespace onnxplan::ops
