#include "runtime/cpu/calls/elementwise.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::cpu {
namespace {

bool is_square(const PreparedStep& step, const ops::Binary& op) {
  const PreparedValue& exponent = *step.input(1);
  return op.function == ops::BinaryFunction::kPow && exponent.known != nullptr && exponent.size() == 1 &&
         exponent.known_tensor().get<double>(0) == 2;
}

}  // namespace

CallPtr lower_unary(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Unary>();
  if (op == nullptr || !is_float(step) || !has_kernel(op->function, cpu)) return nullptr;
  return map_call(step, ElementType::kF32, "unary", cpu, [op, &cpu](Extent extent, Rows in, Rows out) {
    cpu.floats.unary(op->function, extent, in.as<Source>(), out.as<Destination>());
  });
}

CallPtr lower_binary(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Binary>();
  if (op == nullptr || !is_float(*step.input(0)) || !has_kernel(op->activation, cpu)) return nullptr;
  const bool squares = is_square(step, *op);
  if (!squares && (!is_float(step) || !cpu.floats.has_binary(op->function))) return nullptr;
  const ops::BinaryFunction function = squares ? ops::BinaryFunction::kMul : op->function;
  return binary_call(step, *step.input(squares ? 0 : 1), cpu,
                     [=, &cpu](Extent extent, Side a, Side b, Rows out) {
                       cpu.floats.binary(function, extent, a.floats(), b.floats(), out.as<Destination>());
                       if (!op->activation.is_identity())
                         cpu.floats.unary(op->activation, extent, out.as<Source>(), out.as<Destination>());
                     });
}

}  // namespace onnxplan::cpu
