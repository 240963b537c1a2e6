// Means over a run of neighbouring axes.
#include "runtime/cpu/calls/lines.h"
#include "runtime/cpu/half/lowerings.h"

namespace onnxplan::cpu {
namespace {

class MeanCall final : public Call {
 public:
  MeanCall(const PreparedStep& step, const Lines& lines, CpuContext& cpu)
      : Call(step, kernel_name(ElementType::kF16, "mean", cpu)),
        lines_(lines),
        kernels_(*cpu.halves),
        pool_(cpu.pool) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue* in = step().input(0);
    Half* out = step().output()->data<Half>();
    const float scale = 1 / static_cast<float>(lines_.length);
    for_each_block(pool_, lines_.grid, kElementCost / 2, [&](const Block& block) {
      const HalfSource source = lines_.locate(Rows::of(in).as<HalfSource>(), *in, block);
      if (lines_.are_rows) return kernels_.sum_rows(block.extent(), source, scale, out + block.rows.first);
      kernels_.sum_columns(block.extent(), source, scale,
                           out + block.matrix * lines_.grid.extent.columns + block.columns.first);
    });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return &value == step().input(0) && lines_.has_rows_of(value);
  }

 private:
  Lines lines_;
  const kernels::HalfKernels& kernels_;
  ThreadPool& pool_;
};

}  // namespace

CallPtr lower_half_mean(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Reduce>();
  if (op == nullptr || op->kind != ops::Reduce::Kind::kMean || !holds(ElementType::kF16, *step.input(0)))
    return nullptr;
  const std::optional<Lines> lines = Lines::reduced_by(*op, step);
  return lines ? std::make_unique<MeanCall>(step, *lines, cpu) : nullptr;
}

// The compiler's pooling of a whole image lists its axes in order.
bool will_take_half_mean(const Program& program, const Step& step, const CpuContext& /*cpu*/) {
  const auto* op = step.op.as<ops::Reduce>();
  if (op == nullptr || op->kind != ops::Reduce::Kind::kMean) return false;
  const PlanValue* axes = program.input_of(step, 1);
  if (axes == nullptr) return true;
  if (!axes->is_constant() || axes->type.element != ElementType::kI64) return false;
  const std::span listed(static_cast<const int64_t*>(axes->data), element_count(axes->type.extents()));
  return std::ranges::adjacent_find(
             listed, [](int64_t a, int64_t b) { return a >= b || b - 1 != a || b == 0; }) == listed.end();
}

}  // namespace onnxplan::cpu
