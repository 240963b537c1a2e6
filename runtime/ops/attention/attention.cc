#include "runtime/ops/attention/attention.h"

#include <algorithm>
#include <cmath>

#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

struct HeadShape {
  Dim batch, heads, rows, size;
};

HeadShape head_shape(const Shape& shape, Dim merged_heads, std::string_view what) {
  if (shape.size() == 4) return {shape[0], shape[1], shape[2], shape[3]};
  require(shape.size() == 3, "the {} have rank {}, expected 3 or 4", what, shape.size());
  require(!below(merged_heads, 1), "the {} have rank 3, so the number of heads must be given", what);
  return {shape[0], merged_heads, shape[1], divide_exactly(shape[2], merged_heads, "the hidden size")};
}

Dim common_batch(const HeadShape& queries, const HeadShape& keys, const HeadShape& values) {
  return broadcast(broadcast({queries.batch}, {keys.batch}), {values.batch})[0];
}

Attention::Steps steps_of(const HeadShape& shape, bool merged) {
  const int64_t heads = shape.heads.number();
  const int64_t rows = shape.rows.number();
  const int64_t size = shape.size.number();
  return {shape.batch == 1 ? 0 : heads * rows * size, merged ? size : rows * size,
          merged ? heads * size : size};
}

double dot(const Tensor& a, int64_t a_first, const Tensor& b, int64_t b_first, int64_t length) {
  double sum = 0;
  for (int64_t i = 0; i < length; ++i) sum += a.get<double>(a_first + i) * b.get<double>(b_first + i);
  return sum;
}

void softmax(std::span<double> scores) {
  if (scores.empty()) return;
  const double largest = *std::ranges::max_element(scores);
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - largest);
  for (double& score : scores) score /= sum;
}

}  // namespace

void Attention::attributes(Fields& field) {
  field.real("scale", scale);
  field.integer("heads", heads);
  field.integer("key_heads", key_heads);
  field.flag("merged_output", merged_output);
  field.flag("causal", causal);
}

void Attention::infer(Operands in, Results out) const {
  require_float(in[kQueries], "the queries");
  require_element(in[kKeys], in[kQueries].element(), "the keys");
  require_element(in[kValues], in[kQueries].element(), "the values");
  if (in[kMask].present() &&
      !(in[kQueries].element() == ElementType::kF16 && in[kMask].element() == ElementType::kF32))
    require_element(in[kMask], in[kQueries].element(), "the mask");

  const HeadShape q = head_shape(in[kQueries].dims(), heads, "queries");
  const HeadShape k = head_shape(in[kKeys].dims(), key_heads != 0 ? key_heads : q.heads, "keys");
  const HeadShape v = head_shape(in[kValues].dims(), k.heads, "values");
  const Dim batch = common_batch(q, k, v);
  const Dim keys = unify(k.rows, v.rows, "the lengths of keys and values");
  unify(q.size, k.size, "the head sizes of queries and keys");
  require(!below(unify(k.heads, v.heads, "the heads of keys and values"), 1), "the keys have no heads");
  divide_exactly(q.heads, k.heads, "the number of query heads");
  out[0].shape =
      merged_output ? Shape{batch, q.rows, q.heads * v.size} : Shape{batch, q.heads, q.rows, v.size};

  if (!in[kMask].present()) return;
  const Shape scores{batch, q.heads, q.rows, keys};
  const Shape& mask = in[kMask].dims();
  require(mask.size() <= 4, "the mask has rank {}, expected 4 or less", mask.size());
  for (size_t axis = 0; axis < mask.size(); ++axis) {
    require(mask[axis] == 1 || !differ(mask[axis], scores[4 - mask.size() + axis]),
            "the mask {} does not broadcast to {}", mask, scores);
  }
}

Attention::Geometry Attention::geometry(const Extents& queries, const Extents& keys, const Extents& values,
                                        const Extents* mask) const {
  const HeadShape q = head_shape(Shape::from(queries), heads, "queries");
  const HeadShape k = head_shape(Shape::from(keys), key_heads != 0 ? key_heads : q.heads, "keys");
  const HeadShape v = head_shape(Shape::from(values), k.heads, "values");
  Geometry g{.batch = common_batch(q, k, v).number(),
             .heads = q.heads.number(),
             .group = q.heads.number() / k.heads.number(),
             .queries = q.rows.number(),
             .keys = k.rows.number(),
             .key_size = k.size.number(),
             .value_size = v.size.number(),
             .query = steps_of(q, queries.size() == 3),
             .key = steps_of(k, keys.size() == 3),
             .value = steps_of(v, values.size() == 3),
             .output = steps_of({common_batch(q, k, v), q.heads, q.rows, v.size}, merged_output)};
  g.scale = scale != 0 ? scale : 1 / std::sqrt(static_cast<float>(g.key_size));
  if (mask != nullptr) {
    const Strides strides = broadcast_strides(*mask, {g.batch, g.heads, g.queries, g.keys});
    g.mask = {strides[0], strides[1], strides[2]};
    g.mask_column_step = strides[3];
  }
  return g;
}

void Attention::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor* mask = in.optional(kMask);
  const Geometry g =
      geometry(in[kQueries].extents, in[kKeys].extents, in[kValues].extents, mask ? &mask->extents : nullptr);
  const std::span<double> scores = scratch.take<double>(g.keys);
  for_each_index({g.batch, g.heads, g.queries}, [&](const Index& index) {
    const int64_t b = index[0];
    const int64_t head = index[1];
    const int64_t row = index[2];
    const int64_t visible = causal ? std::min(row + 1, g.keys) : g.keys;
    for (int64_t key = 0; key < visible; ++key) {
      scores[key] = g.scale * dot(in[kQueries], g.query.at(b, head, row), in[kKeys],
                                  g.key.at(b, head / g.group, key), g.key_size);
      if (mask) scores[key] += mask->get<double>(g.mask.at(b, head, row) + key * g.mask_column_step);
    }
    softmax(scores.first(visible));
    for (int64_t column = 0; column < g.value_size; ++column) {
      double sum = 0;
      for (int64_t key = 0; key < visible; ++key) {
        sum += scores[key] * in[kValues].get<double>(g.value.at(b, head / g.group, key) + column);
      }
      out[0].set(g.output.at(b, head, row) + column, sum);
    }
  });
}

}  // namespace onnxplan::ops
