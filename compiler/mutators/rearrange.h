#pragma once

#include "compiler/graph/builder.h"

// Transposes and reshapes, built in their cheapest form.
namespace onnxplan::compiler {

Permutation identity_permutation(size_t rank);
Permutation swap_last_two(size_t rank);
Permutation channels_to_the_end(size_t rank);  // [0, 2, 3, 1] for an image.
Permutation inverse(const Permutation& perm);
// The one permutation that does `first` and then `second`.
Permutation compose(const Permutation& first, const Permutation& second);
Shape permuted(const Shape& shape, const Permutation& perm);
// Whether a tensor of this shape keeps the order of its elements, because only axes of length 1 move.
bool keeps_order(const Shape& shape, const Permutation& perm);

// A value seen as a transpose of another. One that no Transpose made is its own source.
struct Transposed {
  explicit Transposed(Value* value);

  Value* source;
  Permutation perm;
};

// Merges with a Transpose that made x, and adds nothing if they cancel.
Value* transposed(Builder& build, Value* x, const Permutation& perm);

// The constant target that makes a Reshape turn `from` into `to`, if 0 and -1 can stand for all its symbols.
std::optional<std::vector<int64_t>> reshape_target(const Shape& from, const Shape& to);
// Null where there is no such target.
Value* reshaped(Builder& build, Value* x, const Shape& to);
// The input of a Reshape, Flatten, Squeeze or Unsqueeze, or null.
Value* reshape_source(const Value* value);

}  // namespace onnxplan::compiler
