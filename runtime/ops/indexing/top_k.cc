#include "runtime/ops/indexing/top_k.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "runtime/ops/indexing/order_keys.h"
#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

// Keys by which the wanted elements are the smallest.
std::span<const uint64_t> ranking_keys(const Tensor& x, bool largest, Scratch& scratch) {
  const std::span<uint64_t> keys = order_keys(x, scratch);
  for (uint64_t& key : keys) key = largest ? ~key : key;
  return keys;
}

}  // namespace

void TopK::attributes(Fields& field) {
  field.integer("axis", axis);
  field.flag("largest", largest);
}

void TopK::infer(Operands in, Results out) const {
  out[1].element = ElementType::kI64;
  require_integer(in[1], "k");
  require_scalar(in[1], "k");
  Shape shape = in[0].dims();
  Dim& length = shape[normalize_axis(axis, shape.size())];
  const Dim k = in[1].entry(0);
  require(!below(k, 0) && !below(length, k), "k is {}, expected 0 to the axis' length of {}", k, length);
  length = k;
  out[0].shape = out[1].shape = shape;
}

void TopK::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor& x = in[0];
  const size_t along = normalize_axis(axis, x.rank());
  const AxisSplit split = split_at(x.extents, along);
  const int64_t k = out[0].extents[along];
  const std::span<const uint64_t> keys = ranking_keys(x, largest, scratch);
  const std::span<int64_t> order = scratch.take<int64_t>(split.length);
  for (int64_t line = 0; line < split.outer * split.inner; ++line) {
    const auto place = [&](int64_t at, int64_t length) {
      return (line / split.inner * length + at) * split.inner + line % split.inner;
    };
    const uint64_t* first = &keys[place(0, split.length)];
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
      return std::pair(first[a * split.inner], a) < std::pair(first[b * split.inner], b);
    });
    for (int64_t at = 0; at < k; ++at) {
      std::memcpy(out[0].mutable_address(place(at, k)), x.address(place(order[at], split.length)),
                  size_of(x.element));
      out[1].set(place(at, k), order[at]);
    }
  }
}

void ArgExtreme::attributes(Fields& field) {
  field.flag("largest", largest);
  field.integer("axis", axis);
  field.flag("keepdims", keep_dims);
  field.flag("select_last_index", last_of_equals);
}

void ArgExtreme::infer(Operands in, Results out) const {
  out[0].element = ElementType::kI64;
  Shape shape = in[0].dims();
  const size_t along = normalize_axis(axis, shape.size());
  const Dim length = std::exchange(shape[along], 1);
  require(length != 0 || !below(0, element_count(shape)), "axis {} is empty, so it has no index to give",
          axis);
  if (!keep_dims) shape.erase(along);
  out[0].shape = shape;
}

void ArgExtreme::run(Inputs in, Outputs out, Scratch& scratch) const {
  const auto [outer, length, inner] = split_at(in[0].extents, normalize_axis(axis, in[0].rank()));
  const std::span<const uint64_t> keys = ranking_keys(in[0], largest, scratch);
  for (int64_t line = 0; line < outer * inner; ++line) {
    const uint64_t* first = &keys[line / inner * length * inner + line % inner];
    int64_t best = 0;
    for (int64_t at = 1; at < length; ++at) {
      const uint64_t key = first[at * inner];
      if (key < first[best * inner] || (last_of_equals && key == first[best * inner])) best = at;
    }
    out[0].set(line, best);
  }
}

}  // namespace onnxplan::ops
