#include "compiler/mutators/rearrange.h"

#include <algorithm>

#include "compiler/mutators/match.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::compiler {

Permutation identity_permutation(size_t rank) {
  Permutation perm;
  for (size_t axis = 0; axis < rank; ++axis) perm.push_back(static_cast<int64_t>(axis));
  return perm;
}

Permutation swap_last_two(size_t rank) {
  Permutation perm = identity_permutation(rank);
  std::swap(perm[rank - 2], perm[rank - 1]);
  return perm;
}

Permutation channels_to_the_end(size_t rank) {
  Permutation perm = identity_permutation(rank);
  perm.erase(1);
  perm.push_back(1);
  return perm;
}

Permutation inverse(const Permutation& perm) {
  Permutation result(perm.size());
  for (size_t axis = 0; axis < perm.size(); ++axis) result[perm[axis]] = static_cast<int64_t>(axis);
  return result;
}

Permutation compose(const Permutation& first, const Permutation& second) {
  Permutation result;
  for (const int64_t axis : second) result.push_back(first[axis]);
  return result;
}

Shape permuted(const Shape& shape, const Permutation& perm) {
  Shape result;
  for (const int64_t axis : perm) result.push_back(shape[axis]);
  return result;
}

bool keeps_order(const Shape& shape, const Permutation& perm) {
  int64_t latest = -1;
  for (const int64_t axis : perm) {
    if (shape[axis] == 1) continue;
    if (axis < latest) return false;
    latest = axis;
  }
  return true;
}

Transposed::Transposed(Value* value) : source(value), perm(identity_permutation(value->type.rank())) {
  if (const auto transpose = producer<ops::Transpose>(value); transpose && transpose.input()->type.shape) {
    source = transpose.input();
    perm = transpose->permutation(perm.size());
  }
}

Value* transposed(Builder& build, Value* x, const Permutation& perm) {
  if (perm == identity_permutation(perm.size())) return x;
  const Transposed earlier(x);
  require(earlier.perm.size() == perm.size(), "{} cannot be transposed by {}", x->type, perm);
  const Permutation both = compose(earlier.perm, perm);
  if (both == identity_permutation(both.size())) return earlier.source;
  return build.transpose(earlier.source, {both.begin(), both.end()});
}

std::optional<std::vector<int64_t>> reshape_target(const Shape& from, const Shape& to) {
  std::vector<int64_t> target;
  bool has_open_axis = false;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis].number_or(0) > 0) {
      target.push_back(to[axis].number());
    } else if (axis < from.size() && from[axis] == to[axis]) {
      target.push_back(0);
    } else if (has_open_axis || to[axis] == 0) {
      return std::nullopt;
    } else {
      has_open_axis = true;
      target.push_back(-1);
    }
  }
  // Beside a copied size that turns out to be 0, the count of elements no longer tells the open one.
  const bool copies = std::count(target.begin(), target.end(), 0) != 0;
  if (has_open_axis && copies && element_count(from) != element_count(to)) return std::nullopt;
  return target;
}

Value* reshaped(Builder& build, Value* x, const Shape& to) {
  const Shape from = x->type.shape.value_or(Shape{});
  if (x->type.shape && from == to) return x;
  const auto target = reshape_target(from, to);
  return target ? build.reshape(x, *target) : nullptr;
}

Value* reshape_source(const Value* value) {
  const Node* node = value ? value->producer : nullptr;
  return node && node->op.traits().role == Role::kReshapes ? node->input(0) : nullptr;
}

}  // namespace onnxplan::compiler
