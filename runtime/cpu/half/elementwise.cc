#include "runtime/cpu/calls/elementwise.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::cpu {
namespace {

bool has_half_function(const Op& op, const CpuContext& cpu) {
  const auto* binary = op.as<ops::Binary>();
  return binary != nullptr && cpu.floats.has_binary(binary->function) && has_kernel(binary->activation, cpu);
}

}  // namespace

CallPtr lower_half_unary(const PreparedStep& step, CpuContext& cpu) {
  constexpr ElementType kHalves = ElementType::kF16;
  const kernels::HalfKernels* halves = cpu.halves;
  if (step.op<ops::Cast>() && holds(kHalves, *step.input(0)) && is_float(*step.output())) {
    return map_call(step, kHalves, "cast", cpu, [=](Extent extent, Rows in, Rows out) {
      halves->widen(extent, in.as<HalfSource>(), out.as<Destination>());
    });
  }
  if (step.op<ops::Cast>() && is_float(*step.input(0)) && holds(kHalves, *step.output())) {
    return map_call(step, kHalves, "cast", cpu, [=](Extent extent, Rows in, Rows out) {
      halves->narrow(extent, in.as<Source>(), out.as<HalfDestination>());
    });
  }
  const auto* op = step.op<ops::Unary>();
  if (op == nullptr || !holds(kHalves, step) || !has_kernel(op->function, cpu)) return nullptr;
  return map_call(step, kHalves, "unary", cpu, [=](Extent extent, Rows in, Rows out) {
    halves->unary(op->function, extent, in.as<HalfSource>(), out.as<HalfDestination>());
  });
}

bool will_take_half_unary(const Program& /*program*/, const Step& step, const CpuContext& cpu) {
  const auto* op = step.op.as<ops::Unary>();
  return op != nullptr && has_kernel(op->function, cpu);
}

CallPtr lower_half_binary(const PreparedStep& step, CpuContext& cpu) {
  if (!has_half_function(step.step->op, cpu) || !holds(ElementType::kF16, step)) return nullptr;
  const auto* op = step.op<ops::Binary>();
  return binary_call(
      step, *step.input(1), cpu, [op, halves = cpu.halves](Extent extent, Side a, Side b, Rows out) {
        halves->binary(op->function, extent, {a.rows.as<HalfSource>(), a.one_per_row},
                       {b.rows.as<HalfSource>(), b.one_per_row}, out.as<HalfDestination>());
        if (!op->activation.is_identity())
          halves->unary(op->activation, extent, out.as<HalfSource>(), out.as<HalfDestination>());
      });
}

bool will_take_half_binary(const Program& /*program*/, const Step& step, const CpuContext& cpu) {
  return has_half_function(step.op, cpu);
}

}  // namespace onnxplan::cpu
