// Which steps of an f16 plan stay in f16. The rest run on the fp32 kernels between casts, which costs far
// less than a reference kernel would.

#include "runtime/cpu/half/half_call.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::cpu {
namespace {

constexpr size_t kMostWindowAxes = 3;

const PlanValue* input_of(const Program& program, const Step& step, size_t index) {
  return index < step.inputs.size() && step.inputs[index] != kNoValue ? &program.value(step.inputs[index])
                                                                      : nullptr;
}

bool has_fixed_weights(const Program& program, const Step& step) {
  const PlanValue* weights = input_of(program, step, ops::kWeights);
  return weights != nullptr && weights->is_constant() && weights->type.rank() <= 2 + kMostWindowAxes;
}

// The depthwise kernel adds all its taps in f16, so a wider window would run as many thin products.
bool is_wide_depthwise(const ops::Conv& conv, const Extents& weights) {
  return conv.groups > 1 && weights.size() > 2 && weights[1] == 1 &&
         element_count(weights.slice(2, weights.size())) > static_cast<int64_t>(kernels::kMostHalfTaps);
}

// The compiler's pooling of a whole image lists its axes in order.
bool reduces_neighbours(const Program& program, const Step& step) {
  const PlanValue* axes = input_of(program, step, 1);
  if (axes == nullptr) return true;
  if (!axes->is_constant() || axes->type.element != ElementType::kI64) return false;
  const std::span listed(static_cast<const int64_t*>(axes->data), element_count(axes->type.extents()));
  return std::ranges::adjacent_find(
             listed, [](int64_t a, int64_t b) { return a >= b || b - 1 != a || b == 0; }) == listed.end();
}

}  // namespace

bool runs_well_in_half(const Program& program, const Step& step, const CpuContext& cpu) {
  if (cpu.halves == nullptr) return false;
  constexpr ops::Layout kLast = ops::Layout::kChannelsLast;
  if (const auto* conv = step.op.as<ops::Conv>()) {
    return conv->layout == kLast && has_kernel(conv->activation, cpu) && has_fixed_weights(program, step) &&
           !is_wide_depthwise(*conv, input_of(program, step, ops::kWeights)->type.extents());
  }
  if (const auto* linear = step.op.as<ops::Linear>())
    return has_kernel(linear->activation, cpu) && has_fixed_weights(program, step);
  if (const auto* pool = step.op.as<ops::Pool>()) {
    return pool->layout == kLast && pool->kind != ops::Pool::Kind::kLp && step.outputs.size() == 1 &&
           pool->kernel.size() <= kMostWindowAxes;
  }
  if (const auto* reduce = step.op.as<ops::Reduce>())
    return reduce->kind == ops::Reduce::Kind::kMean && reduces_neighbours(program, step);
  if (const auto* unary = step.op.as<ops::Unary>()) return has_kernel(unary->function, cpu);
  if (const auto* binary = step.op.as<ops::Binary>())
    return kernels::float_kernels(cpu.isa).has_binary(binary->function) &&
           has_kernel(binary->activation, cpu);
  // Copies serve elements of any width.
  const Signature& signature = step.op.signature();
  return signature.role == Role::kReshapes || signature.role == Role::kMoves || signature.name == "Concat" ||
         signature.name == "Pad";
}

}  // namespace onnxplan::cpu
