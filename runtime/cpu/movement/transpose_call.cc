#include "runtime/cpu/calls/transposition.h"
#include "runtime/cpu/movement/lowerings.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::cpu {
namespace {

class TransposeCall final : public Call {
 public:
  TransposeCall(const PreparedStep& step, const ops::Transpose& op, CpuContext& cpu)
      : Call(step, kernel_name(step.output()->element, "transpose", cpu)),
        transposition_(op.permutation(result().rank()), step.input(0)->extents, size_of(result().element)),
        cpu_(cpu) {}

  void run(Scratch& /*scratch*/) override {
    transposition_.run(cpu_, step().input(0)->data(), result().data());
  }

 private:
  Transposition transposition_;
  CpuContext& cpu_;
};

}  // namespace

CallPtr lower_transpose(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Transpose>();
  const ElementType type = step.output()->element;
  const bool has_kernels = type == ElementType::kF32 || (type == ElementType::kF16 && cpu.halves) ||
                           (size_of(type) == 1 && cpu.bytes);
  return op != nullptr && has_kernels ? std::make_unique<TransposeCall>(step, *op, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
