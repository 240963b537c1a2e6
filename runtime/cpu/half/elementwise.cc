#include "runtime/ops/elementwise/elementwise.h"

#include "runtime/cpu/binary_layout.h"
#include "runtime/cpu/half/half_call.h"
#include "runtime/cpu/half/lowerings.h"

namespace onnxplan::cpu {
namespace {

// A function of each element, or a cast.
class MapCall final : public HalfCall {
 public:
  MapCall(const PreparedStep& step, std::string_view method, CpuContext& cpu) : HalfCall(step, method, cpu) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue* in = step().input(0);
    const PreparedValue* out = step().output();
    // Dense values count as one long row, and so short rows still fill vectors.
    const Extent extent = in->is_dense() && out->is_dense() ? Extent{1, out->size()} : extent_of(*out);
    for_each_block(pool_, element_grid(1, extent), 2 * kHalfCost, [&](const Block& block) {
      if (const auto* op = step().op<ops::Unary>()) {
        kernels_.unary(op->function, block.extent(), from(half_source_of(in), block),
                       from(half_destination_of(out), block));
      } else if (in->element == ElementType::kF16) {
        kernels_.widen(block.extent(), from(half_source_of(in), block), from(destination_of(out), block));
      } else {
        kernels_.narrow(block.extent(), from(source_of(in), block), from(half_destination_of(out), block));
      }
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return true; }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }
};

class BinaryCall final : public HalfCall {
 public:
  BinaryCall(const PreparedStep& step, const ops::Binary& op, CpuContext& cpu)
      : HalfCall(step, "binary", cpu),
        op_(op),
        a_(*step.input(0)),
        b_(*step.input(1)),
        out_(*step.output()) {}

  void run(Scratch& /*scratch*/) override {
    if (!layout_ || layout_->pitches != std::array{a_.pitch, b_.pitch, out_.pitch})
      layout_.emplace(a_, b_, out_);
    const BinaryLayout& layout = *layout_;
    for_each_block(pool_, layout.grid, 2 * kHalfCost, [&](const Block& block) {
      const Index index = index_at(static_cast<int64_t>(block.matrix), layout.outer);
      const auto operand = [&](size_t side, const PreparedValue& value) {
        return kernels::HalfOperand{
            {value.data<Half>() + layout.offset(side, index, block), layout.row_pitches[side]},
            layout.one_per_row[side]};
      };
      const HalfDestination out{out_.data<Half>() + layout.offset(2, index, block), layout.row_pitches[2]};
      kernels_.binary(op_.function, block.extent(), operand(0, a_), operand(1, b_), out);
      if (!op_.activation.is_identity())
        kernels_.unary(op_.activation, block.extent(), {out.data, out.pitch}, out);
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return true; }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  const ops::Binary& op_;
  const PreparedValue& a_;
  const PreparedValue& b_;
  const PreparedValue& out_;
  std::optional<BinaryLayout> layout_;
};

}  // namespace

CallPtr lower_half_unary(const PreparedStep& step, CpuContext& cpu) {
  if (step.op<ops::Cast>() != nullptr) {
    const bool widens = is_half(step.input(0), cpu) && is_float(*step.output());
    const bool narrows = is_float(*step.input(0)) && is_half(step.output(), cpu);
    return widens || narrows ? std::make_unique<MapCall>(step, "cast", cpu) : nullptr;
  }
  const auto* op = step.op<ops::Unary>();
  if (op == nullptr || !is_half(step, cpu) || !has_kernel(op->function, cpu)) return nullptr;
  return std::make_unique<MapCall>(step, "unary", cpu);
}

CallPtr lower_half_binary(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Binary>();
  if (op == nullptr || !is_half(step, cpu) || !kernels::float_kernels(cpu.isa).has_binary(op->function) ||
      !has_kernel(op->activation, cpu))
    return nullptr;
  return std::make_unique<BinaryCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
