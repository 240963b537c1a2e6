// Softmax, sums and means over a run of neighbouring axes.

#include "runtime/cpu/float/float_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/lines.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::cpu {
namespace {

class SoftmaxCall final : public FloatCall {
 public:
  SoftmaxCall(const PreparedStep& step, const Lines& lines, CpuContext& cpu)
      : FloatCall(step, "softmax", cpu), lines_(lines) {}

  void run(Scratch& /*scratch*/) override {
    const auto kernel = lines_.are_rows ? machine_.kernels.softmax_rows : machine_.kernels.softmax_columns;
    const PreparedValue* in = step().input(0);
    const PreparedValue* out = step().output();
    for_each_block(machine_.pool, lines_.grid, 4 * kElementCost, [&](const Block& block) {
      kernel(block.extent(), lines_.locate(source_of(in), *in, block),
             lines_.locate(destination_of(out), *out, block));
    });
  }

  bool accepts_pitch(const PreparedValue& value) const override { return lines_.has_rows_of(value); }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  Lines lines_;
};

class SumCall final : public FloatCall {
 public:
  SumCall(const PreparedStep& step, const Lines& lines, bool is_mean, CpuContext& cpu)
      : FloatCall(step, "sum", cpu),
        lines_(lines),
        scale_(is_mean ? 1 / static_cast<float>(lines.length) : 1) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue* in = step().input(0);
    float* out = step().output()->data<float>();
    for_each_block(machine_.pool, lines_.grid, kElementCost / 2, [&](const Block& block) {
      const Source source = lines_.locate(source_of(in), *in, block);
      if (lines_.are_rows) {
        machine_.kernels.sum_rows(block.extent(), source, scale_, out + block.rows.first);
      } else {
        machine_.kernels.sum_columns(block.extent(), source, scale_,
                                     out + block.matrix * lines_.grid.extent.columns + block.columns.first);
      }
    });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return &value == step().input(0) && lines_.has_rows_of(value);
  }

 private:
  Lines lines_;
  float scale_;
};

}  // namespace

CallPtr lower_softmax(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Softmax>();
  if (op == nullptr || op->kind != ops::Softmax::Kind::kSoftmax || !is_float(step)) return nullptr;
  const Extents& x = step.input(0)->extents;
  const size_t axis = normalize_axis(op->axis, x.size());
  return std::make_unique<SoftmaxCall>(step, Lines(x, axis, op->through_last_axis ? x.size() : axis + 1),
                                       cpu);
}

CallPtr lower_sum(const PreparedStep& step, CpuContext& cpu) {
  using Kind = ops::Reduce::Kind;
  const auto* op = step.op<ops::Reduce>();
  if (op == nullptr || (op->kind != Kind::kSum && op->kind != Kind::kMean) || !is_float(*step.input(0)))
    return nullptr;
  const std::optional<Lines> lines = Lines::reduced_by(*op, step);
  return lines ? std::make_unique<SumCall>(step, *lines, op->kind == Kind::kMean, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
