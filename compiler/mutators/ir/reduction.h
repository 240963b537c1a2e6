#pragma once

#include "compiler/graph/graph.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::compiler {

// A Reduce over axes that are known.
struct Reduction {
  Value* x = nullptr;  // Null if there is none.
  PerAxis<bool> axes;

  Dim length() const;  // Of what goes into one result.
  Shape kept_shape() const;
  // The first axis, if it is reduced together with all later ones and no others.
  std::optional<int64_t> trailing_from() const;
  std::optional<int64_t> only_axis() const;

  friend bool operator==(const Reduction&, const Reduction&) = default;
};

// A sum times the reciprocal of its length counts as a mean.
Reduction reduction_of(const Value* value, ops::Reduce::Kind kind);

// The same for a result that lines up with x by broadcasting: the Reduce kept its axes, or a reshape put
// them back.
Reduction broadcast_reduction_of(const Value* value, ops::Reduce::Kind kind);

}  // namespace onnxplan::compiler
