#include "runtime/cpu/float/float_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/transpose_layout.h"

namespace onnxplan::cpu {
namespace {

class TransposeCall final : public FloatCall {
 public:
  TransposeCall(const PreparedStep& step, const ops::Transpose& op, CpuContext& cpu)
      : FloatCall(step, "transpose", cpu), layout_(op, step.input(0)->extents, sizeof(float)) {}

  void run(Scratch& /*scratch*/) override {
    layout_.for_each_block(machine_.pool, kElementCost, source_of(step().input(0)),
                           destination_of(step().output()), [&](Extent extent, Source in, Destination out) {
                             layout_.is_copy() ? machine_.kernels.unary({}, extent, in, out)
                                               : machine_.kernels.transpose(extent, in, out);
                           });
  }

 private:
  TransposeLayout layout_;
};

}  // namespace

CallPtr lower_transpose(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Transpose>();
  if (op == nullptr || !is_float(step)) return nullptr;
  return std::make_unique<TransposeCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
