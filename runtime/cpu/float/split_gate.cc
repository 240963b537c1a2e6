#include "runtime/ops/elementwise/split_gate.h"
#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"

namespace onnxplan::cpu {
namespace {

class SplitGateCall final : public FloatCall {
 public:
  SplitGateCall(const PreparedStep& step, CpuContext& cpu) : FloatCall(step, "split gate", cpu) {}

  void run(Scratch& scratch) override {
    const Grid grid = element_grid(1, extent_of(result()), Whole::kRows);
    const size_t half = grid.extent.columns;
    const PerWorker<float> gates(scratch, pool_, divide_up(grid.extent.rows, grid.parts.rows) * half);
    for_each_range(pool_, grid.size(), static_cast<double>(result().size()) * 4 * kElementCost,
                   [&](Range blocks, size_t worker) {
                     for (size_t index = blocks.first; index < blocks.end(); ++index)
                       run_block(grid.block(index), {gates[worker], half});
                   });
  }

  bool accepts_pitch(const PreparedValue& value) const override { return &value != step().input(1); }

 private:
  // A block has whole rows.
  void run_block(const Block& block, Destination gates) const {
    using enum kernels::BinaryFunction;
    const Extent extent = block.extent();
    const Source x = from(source_of(step().input(0)), block);
    const float* bias = step().input(1)->data<float>();
    const Destination out = from(destination_of(&result()), block);
    kernels_.binary(kAdd, extent, {x.data + extent.columns, x.pitch}, {bias + extent.columns, 0}, gates);
    kernels_.unary(step().op<ops::SplitGate>()->gate, extent, {gates.data, gates.pitch}, gates);
    kernels_.binary(kAdd, extent, {x.data, x.pitch}, {bias, 0}, out);
    kernels_.binary(kMul, extent, {out.data, out.pitch}, {gates.data, gates.pitch}, out);
  }
};

}  // namespace

CallPtr lower_split_gate(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::SplitGate>();
  return op != nullptr && is_float(step) && has_kernel(op->gate, cpu)
             ? std::make_unique<SplitGateCall>(step, cpu)
             : nullptr;
}

}  // namespace onnxplan::cpu
