#include "runtime/ops/products/matmul.h"

#include "runtime/ops/products/panel_product.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

// One side of the product. A vector has a depth and no other size.
struct Side {
  Shape batch;
  Dim depth;
  std::optional<Dim> other;

  Side(const Shape& dims, bool depth_is_last) : depth(dims.back()) {
    const size_t rank = dims.size();
    if (rank == 1) return;
    batch = dims.slice(0, rank - 2);
    depth = dims[rank - (depth_is_last ? 1 : 2)];
    other = dims[rank - (depth_is_last ? 2 : 1)];
  }

  Strides batch_strides(const Extents& to) const {
    Strides strides = broadcast_strides(TensorType{.shape = batch}.extents(), to);
    const int64_t matrix = (depth * other.value_or(1)).number();
    for (int64_t& stride : strides) stride = checked_multiply(stride, matrix);
    return strides;
  }
};

template <class T>
void run_as(const MatMul& op, Inputs in, const MutableTensor& y, Scratch& scratch) {
  const MatMul::Geometry shape = op.geometry(in[0].extents, in[1].extents);
  MatrixProduct<T> multiply(shape.rows, shape.depth, shape.columns, scratch);
  size_t written = 0;
  for_each_index(shape.batch, [&](const Index& index) {
    const std::span<T> result =
        multiply({in[0], static_cast<size_t>(offset_of(index, shape.lhs_strides)), op.lhs_transposed},
                 {in[1], static_cast<size_t>(offset_of(index, shape.rhs_strides)), op.rhs_transposed});
    if constexpr (std::is_floating_point_v<T>) {
      for (double& value : result) value *= op.scale;
    }
    y.write(written, result);
    written += result.size();
  });
}

}  // namespace

void MatMul::attributes(Fields& field) {
  field.flag("lhs_transposed", lhs_transposed);
  field.flag("rhs_transposed", rhs_transposed);
  field.real("scale", scale);
}

void MatMul::infer(Operands in, Results out) const {
  require(in[0].element() != ElementType::kBool, "a product is not defined on bool");
  require_element(in[1], in[0].element(), "the right side");
  require_min_rank(in[0], 1, "the left side");
  require_min_rank(in[1], 1, "the right side");
  const Side lhs(in[0].dims(), !lhs_transposed);
  const Side rhs(in[1].dims(), rhs_transposed);
  require(!differ(lhs.depth, rhs.depth), "cannot multiply {} by {}: the inner sizes {} and {} differ",
          in[0].type(), in[1].type(), lhs.depth, rhs.depth);
  Shape shape = broadcast(lhs.batch, rhs.batch);
  if (lhs.other) shape.push_back(*lhs.other);
  if (rhs.other) shape.push_back(*rhs.other);
  out[0].shape = shape;
}

MatMul::Geometry MatMul::geometry(const Extents& lhs, const Extents& rhs) const {
  const Side left(Shape::from(lhs), !lhs_transposed);
  const Side right(Shape::from(rhs), rhs_transposed);
  const Extents batch = TensorType{.shape = broadcast(left.batch, right.batch)}.extents();
  return {.batch = batch,
          .lhs_strides = left.batch_strides(batch),
          .rhs_strides = right.batch_strides(batch),
          .rows = left.other.value_or(1).number(),
          .depth = left.depth.number(),
          .columns = right.other.value_or(1).number()};
}

void MatMul::run(Inputs in, Outputs out, Scratch& scratch) const {
  if (is_integer(in[0].element) && scale == 1) {
    run_as<uint64_t>(*this, in, out[0], scratch);
  } else {
    run_as<double>(*this, in, out[0], scratch);
  }
}

}  // namespace onnxplan::ops
