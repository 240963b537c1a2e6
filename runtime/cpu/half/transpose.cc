#include "runtime/cpu/half/half_call.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/cpu/transpose_layout.h"

namespace onnxplan::cpu {
namespace {

class TransposeCall final : public HalfCall {
 public:
  TransposeCall(const PreparedStep& step, const ops::Transpose& op, CpuContext& cpu)
      : HalfCall(step, "transpose", cpu), layout_(op, step.input(0)->extents, sizeof(Half)) {}

  void run(Scratch& /*scratch*/) override {
    layout_.for_each_block(
        pool_, kHalfCost, half_source_of(step().input(0)), half_destination_of(step().output()),
        [&](Extent extent, HalfSource in, HalfDestination out) {
          layout_.is_copy() ? kernels_.unary({}, extent, in, out) : kernels_.transpose(extent, in, out);
        });
  }

 private:
  TransposeLayout layout_;
};

}  // namespace

CallPtr lower_half_transpose(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Transpose>();
  if (op == nullptr || !is_half(step, cpu)) return nullptr;
  return std::make_unique<TransposeCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
