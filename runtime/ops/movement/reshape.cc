#include "runtime/ops/movement/reshape.h"

#include <algorithm>
#include <cstring>

#include "runtime/ops/movement/lists.h"

namespace onnxplan::ops {
namespace {

void copy_bytes(Inputs in, Outputs out) { std::memcpy(out[0].mutable_address(), in[0].data, out[0].bytes()); }

Dim product_without_zeros(const Shape& shape) {
  Dim product = 1;
  for (const Dim size : shape) product = size == 0 ? product : product * size;
  return product;
}

// The size that -1 stands for, given the `others`. Zeros cancel one for one, as symbols do, so that an empty
// batch of [0, 3, 4] still becomes [0, 12].
Dim remaining_size(const Shape& x, const Shape& others) {
  const auto zeros_in = [](const Shape& shape) { return std::count(shape.begin(), shape.end(), 0); };
  const Dim count = zeros_in(x) > zeros_in(others) ? 0 : product_without_zeros(x);
  const Dim taken = product_without_zeros(others);
  if (count.is_number() && taken.is_number()) {
    require(count.number() % taken.number() == 0,
            "cannot reshape {}: {} is no multiple of the given sizes' {}", x, count, taken);
  }
  return divide_exactly(count, taken, "the element count");
}

}  // namespace

void Reshape::attributes(Fields& field) { field.flag("allowzero", allow_zero); }

void Reshape::infer(Operands in, Results out) const {
  const std::optional<Shape>& x = in[0].type().shape;
  Shape shape(list_length(in[1], "the shape"));
  std::optional<size_t> open_axis;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = in[1].entry(axis);
    if (shape[axis] == -1) {
      require(!open_axis, "the shape holds -1 more than once");
      open_axis = axis;
      shape[axis] = 1;
    } else if (shape[axis] == 0 && !allow_zero) {
      if (x) require(axis < x->size(), "a 0 in the shape copies axis {}, which {} lacks", axis, *x);
      shape[axis] = x ? (*x)[axis] : Dim::unknown();
    }
    require(!below(shape[axis], 0), "the shape holds {}, expected -1 or more", shape[axis]);
  }
  if (open_axis) shape[*open_axis] = x ? remaining_size(*x, shape) : Dim::unknown();
  if (x) require(!differ(element_count(*x), element_count(shape)), "cannot reshape {} to {}", *x, shape);
  out[0].shape = shape;
}

void Reshape::run(Inputs in, Outputs out, Scratch&) const { copy_bytes(in, out); }

void Flatten::attributes(Fields& field) { field.integer("axis", axis); }

void Flatten::infer(Operands in, Results out) const {
  out[0].shape = unknown_sizes(2);
  const Shape& x = in[0].dims();
  const size_t cut = axis == static_cast<int64_t>(x.size()) ? x.size() : normalize_axis(axis, x.size());
  out[0].shape = Shape{element_count(x.slice(0, cut)), element_count(x.slice(cut, x.size()))};
}

void Flatten::run(Inputs in, Outputs out, Scratch&) const { copy_bytes(in, out); }

void Squeeze::infer(Operands in, Results out) const {
  const Shape& x = in[0].dims();
  PerAxis<bool> dropped(x.size());
  if (in[1].present() && list_length(in[1], "the axes") > 0) {
    dropped = marked_axes(in[1].tensor(), x.size());
  } else {
    for (size_t axis = 0; axis < x.size(); ++axis) dropped[axis] = x[axis].number() == 1;
  }
  Shape shape;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    require(!dropped[axis] || !differ(x[axis], 1), "cannot squeeze axis {} of {}: its size is not 1", axis,
            x);
    if (!dropped[axis]) shape.push_back(x[axis]);
  }
  out[0].shape = shape;
}

void Squeeze::run(Inputs in, Outputs out, Scratch&) const { copy_bytes(in, out); }

void Unsqueeze::infer(Operands in, Results out) const {
  const Shape& x = in[0].dims();
  const size_t added = list_length(in[1], "the axes");
  Shape shape = unknown_sizes(x.size() + added);
  if (const std::optional<Tensor> axes = known_list(in[1], "the axes")) {
    for (const size_t axis : listed_axes(&*axes, added, shape.size())) shape[axis] = 1;
    const Dim* next = x.begin();
    for (Dim& size : shape) size = size.is_unknown() ? *next++ : size;
  }
  out[0].shape = shape;
}

void Unsqueeze::run(Inputs in, Outputs out, Scratch&) const { copy_bytes(in, out); }

void BitCast::attributes(Fields& field) { field.element("to", to); }

void BitCast::infer(Operands in, Results out) const {
  require(size_of(to) == size_of(in[0].element()), "{} and {} differ in width", in[0].element(), to);
  out[0] = {to, in[0].type().shape};
}

void BitCast::run(Inputs in, Outputs out, Scratch&) const { copy_bytes(in, out); }

void ShapeOf::attributes(Fields& field) {
  field.integer("start", start);
  field.integer("end", end);
}

Shape ShapeOf::select(const Shape& shape) const {
  const auto rank = static_cast<int64_t>(shape.size());
  const auto clamped = [rank](int64_t axis) {
    return static_cast<size_t>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  return shape.slice(clamped(start), std::max(clamped(start), clamped(end)));
}

void ShapeOf::infer(Operands in, Results out) const {
  out[0] = {ElementType::kI64, unknown_sizes(1)};
  out[0].shape = Shape{static_cast<int64_t>(select(in[0].dims()).size())};
}

void ShapeOf::run(Inputs in, Outputs out, Scratch&) const {
  const Shape sizes = select(Shape::from(in[0].extents));
  for (size_t axis = 0; axis < sizes.size(); ++axis) out[0].set(axis, sizes[axis].number());
}

}  // namespace onnxplan::ops
