#include "runtime/schedule/image_steps.h"

#include <algorithm>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/integer/elements.h"
#include "runtime/ops/integer/layers.h"
#include "runtime/ops/integer/neighbourhoods.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan {
namespace {

using namespace ops;

template <class... Ops>
bool is_any(const PreparedStep& step) {
  return ((step.op<Ops>() != nullptr) || ...);
}

bool matches_batch(const PreparedValue& value, const PreparedValue& result) {
  return value.rank() == result.rank() && value.extents[0] == result.extents[0];
}

// Where these keep the first axis's length and the rank, they do not work along that axis.
bool has_separable_operator(const PreparedStep& step) {
  if (const auto* transpose = step.op<Transpose>())
    return transpose->permutation(step.output()->rank())[0] == 0;
  if (is_any<Pool>(step)) return step.outputs.size() == 1;  // Indices count through the batch.
  return is_any<Conv, ConvTranspose, BatchNorm, Unary, Binary, Cast, Concat, Split, Reduce, IntegerConv,
                IntegerConvTranspose, IntegerAveragePool, IntegerMean, IntegerBinary, Lookup, Requantize,
                FromFloat, ToFloat>(step);
}

}  // namespace

bool treats_images_apart(const PreparedStep& step) {
  const PreparedValue& result = *step.output();
  if (result.rank() < 3 || result.extents[0] < 2 || !has_separable_operator(step)) return false;
  const auto can_be_cut = [&](const PreparedValue* value) {
    return matches_batch(*value, result) && value->known == nullptr && !value->is_constant() &&
           !value->quantization().is_per_channel();
  };
  for (size_t index = 0; index < step.inputs.size(); ++index) {
    if (holds_images(step, index) && !can_be_cut(step.inputs[index])) return false;
  }
  return std::ranges::all_of(step.outputs, can_be_cut);
}

bool holds_images(const PreparedStep& step, size_t input) {
  if (step.inputs[input] == nullptr) return false;
  if (is_any<Binary, IntegerBinary>(step)) return matches_batch(*step.inputs[input], *step.output());
  return input == 0 || is_any<Concat>(step) || (input == kResidual && is_any<Conv, ConvTranspose>(step));
}

}  // namespace onnxplan
