#include "runtime/cpu/integer/integer_call.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/cpu/transpose_layout.h"

namespace onnxplan::cpu {
namespace {

class TransposeCall final : public IntegerCall {
 public:
  TransposeCall(const PreparedStep& step, const ops::Transpose& op, CpuContext& cpu)
      : IntegerCall(step, "transpose", cpu), layout_(op, step.input(0)->extents, 1) {}

  void run(Scratch& /*scratch*/) override {
    layout_.for_each_block(machine_.pool, kByteCost / 2, ByteSource{step().input(0)->data<uint8_t>()},
                           ByteDestination{step().output()->data<uint8_t>()},
                           [&](Extent extent, ByteSource in, ByteDestination out) {
                             layout_.is_copy() ? machine_.kernels.copy(extent, in, 0, out)
                                               : machine_.kernels.transpose(extent, in, out);
                           });
  }

 private:
  TransposeLayout layout_;
};

}  // namespace

CallPtr lower_byte_transpose(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Transpose>();
  if (op == nullptr || size_of(step.input(0)->element) != 1) return nullptr;
  return std::make_unique<TransposeCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
