#include "compiler/mutators/names.h"

#include "compiler/mutators/match.h"
#include "compiler/mutators/rearrange.h"
#include "runtime/ops/integer/elements.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::compiler {
namespace {

// Those of the source of a transpose whose result has `axes`.
Axes axes_before(const Permutation& perm, const Axes& axes) {
  const Permutation identity = identity_permutation(perm.size());
  const Permutation before = compose(axes.empty() ? identity : Permutation::from(axes), inverse(perm));
  return before == identity ? Axes() : Axes(before.begin(), before.end());
}

}  // namespace

void pass_name_on(const Value& replaced, Value* replacement) {
  Axes axes = replaced.transposed_by;
  for (Value* value = replacement; value->name.empty() && !replaced.name.empty();) {
    value->name = replaced.name;
    value->transposed_by = axes;
    if (producer<ops::Transpose>(value) && value->type.shape && value->producer->input(0)->type.shape) {
      axes = axes_before(Transposed(value).perm, axes);
    } else if (!producer<ops::ToFloat>(value)) {
      return;
    }
    value = value->producer->input(0);
  }
}

}  // namespace onnxplan::compiler
