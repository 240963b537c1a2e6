#include "runtime/cpu/binary_layout.h"
#include "runtime/cpu/integer/integer_call.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/ops/integer/elements.h"

namespace onnxplan::cpu {
namespace {

class BinaryCall final : public IntegerCall {
 public:
  BinaryCall(const PreparedStep& step, const ops::IntegerBinary& op, CpuContext& cpu)
      : IntegerCall(step, "binary", cpu),
        a_(*step.input(0)),
        b_(*step.input(1)),
        out_(*step.output()),
        multiplies_(op.function == kernels::BinaryFunction::kMul),
        terms_(op.terms(a_.quantization().scale(), b_.quantization().scale())),
        rounding_(rounding_of(op.output)) {}

  void run(Scratch& /*scratch*/) override {
    if (!layout_ || layout_->pitches != std::array{a_.pitch, b_.pitch, out_.pitch})
      layout_.emplace(a_, b_, out_);
    const BinaryLayout& layout = *layout_;
    const ByteInput inputs[] = {byte_input_of(a_), byte_input_of(b_)};
    for_each_block(machine_.pool, layout.grid, kByteCost, [&](const Block& block) {
      const Index index = index_at(static_cast<int64_t>(block.matrix), layout.outer);
      const auto operand = [&](size_t side, int32_t weight) {
        const ByteSource rows{inputs[side].rows.data + layout.offset(side, index, block),
                              layout.row_pitches[side]};
        return kernels::ByteOperand{with_rows(inputs[side], rows), layout.one_per_row[side], weight};
      };
      machine_.kernels.binary(
          {block.extent(),
           multiplies_,
           operand(0, terms_.a),
           operand(1, terms_.b),
           terms_.multiplier,
           rounding_,
           {out_.data<uint8_t>() + layout.offset(2, index, block), layout.row_pitches[2]}});
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return true; }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  const PreparedValue& a_;
  const PreparedValue& b_;
  const PreparedValue& out_;
  bool multiplies_;
  ops::IntegerBinary::Terms terms_;
  kernels::Rounding rounding_;
  std::optional<BinaryLayout> layout_;
};

}  // namespace

CallPtr lower_byte_binary(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::IntegerBinary>();
  return op != nullptr ? std::make_unique<BinaryCall>(step, *op, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
