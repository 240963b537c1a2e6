// A step that is promised f16 and then finds no kernel runs its reference kernel, so this list is cautious.
#include "runtime/gpu/lowerings/recipe.h"
#include "runtime/ops/attention/attention.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/rearrange.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/normalization/group_norm.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/sampling/resize.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::gpu {
namespace {

template <class... Ops>
bool is_one_of(const Op& op) {
  return (... || (op.as<Ops>() != nullptr));
}

}  // namespace

bool has_half_kernel(const Program& program, const Step& step) {
  using namespace ops;
  const Op& op = step.op;
  if (is_one_of<Conv, ConvTranspose>(op)) {
    const TensorType& weights = program.value(step.inputs[kWeights]).type;
    return weights.has_rank(3) || weights.has_rank(4);
  }
  if (const auto* pool = op.as<Pool>())
    return pool->kind != Pool::Kind::kLp && pool->kernel.size() <= 2 && step.outputs.size() == 1;
  // The angle between two numbers that f16 would flush to zero is as large as any.
  if (const auto* binary = op.as<ops::Binary>())
    return binary->function != BinaryFunction::kMod && binary->function != BinaryFunction::kAtan2;
  if (const auto* softmax = op.as<Softmax>()) return softmax->kind != Softmax::Kind::kHardmax;
  if (const auto* resize = op.as<Resize>()) return resize->transform != Resize::Transform::kCrop;
  if (is_one_of<LayerNorm>(op)) return step.outputs.size() == 1;
  return op.signature().role == Role::kReshapes ||
         is_one_of<Linear, MatMul, Attention, Unary, Where, BatchNorm, GroupNorm, Reduce, Transpose, Expand,
                   Slice, Concat, Split, ops::Tile, Pad, Gather, GatherElements, GatherND>(op);
}

}  // namespace onnxplan::gpu
