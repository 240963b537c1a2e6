#include "runtime/ops/elementwise/elementwise.h"

#include "runtime/cpu/binary_layout.h"
#include "runtime/cpu/float/float_call.h"
#include "runtime/cpu/float/lowerings.h"

namespace onnxplan::cpu {
namespace {

class UnaryCall final : public FloatCall {
 public:
  UnaryCall(const PreparedStep& step, const ops::Unary& op, CpuContext& cpu)
      : FloatCall(step, "unary", cpu), function_(op.function), extent_(extent_of(*step.output())) {}

  void run(Scratch& /*scratch*/) override {
    const Source in = source_of(step().input(0));
    const Destination out = destination_of(step().output());
    for_each_block(machine_.pool, element_grid(1, extent_), 2 * kElementCost, [&](const Block& block) {
      machine_.kernels.unary(function_, block.extent(), from(in, block), from(out, block));
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return true; }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  kernels::Activation function_;
  Extent extent_;
};

class BinaryCall final : public FloatCall {
 public:
  BinaryCall(const PreparedStep& step, const ops::Binary& op, const PreparedValue& b, CpuContext& cpu)
      : FloatCall(step, "binary", cpu), op_(op), a_(*step.input(0)), b_(b), out_(*step.output()) {}

  void run(Scratch& /*scratch*/) override {
    if (!layout_ || layout_->pitches != std::array{a_.pitch, b_.pitch, out_.pitch})
      layout_.emplace(a_, b_, out_);
    const BinaryLayout& layout = *layout_;
    for_each_block(machine_.pool, layout.grid, 2 * kElementCost, [&](const Block& block) {
      const Index index = index_at(static_cast<int64_t>(block.matrix), layout.outer);
      const auto operand = [&](size_t side, const PreparedValue& value) {
        return kernels::Operand{value.data<float>() + layout.offset(side, index, block),
                                layout.row_pitches[side], layout.one_per_row[side]};
      };
      const Destination out{out_.data<float>() + layout.offset(2, index, block), layout.row_pitches[2]};
      machine_.kernels.binary(op_.function, block.extent(), operand(0, a_), operand(1, b_), out);
      if (!op_.activation.is_identity())
        machine_.kernels.unary(op_.activation, block.extent(), {out.data, out.pitch}, out);
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return true; }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  ops::Binary op_;
  const PreparedValue& a_;
  const PreparedValue& b_;
  const PreparedValue& out_;
  std::optional<BinaryLayout> layout_;
};

bool is_square(const PreparedStep& step, const ops::Binary& op) {
  const PreparedValue& exponent = *step.input(1);
  return op.function == ops::BinaryFunction::kPow && exponent.known != nullptr && exponent.size() == 1 &&
         exponent.known_tensor().get<double>(0) == 2;
}

}  // namespace

CallPtr lower_unary(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Unary>();
  if (op == nullptr || !is_float(step) || !has_kernel(op->function, cpu)) return nullptr;
  return std::make_unique<UnaryCall>(step, *op, cpu);
}

CallPtr lower_binary(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Binary>();
  if (op == nullptr || !is_float(*step.input(0)) || !has_kernel(op->activation, cpu)) return nullptr;
  if (is_square(step, *op)) {
    return std::make_unique<BinaryCall>(step, ops::Binary{ops::BinaryFunction::kMul, op->activation},
                                        *step.input(0), cpu);
  }
  if (!is_float(step) || !kernels::float_kernels(cpu.isa).has_binary(op->function)) return nullptr;
  return std::make_unique<BinaryCall>(step, *op, *step.input(1), cpu);
}

}  // namespace onnxplan::cpu
