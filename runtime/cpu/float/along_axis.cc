// Softmax, sums and means over a run of neighbouring axes.

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/calls/lines.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::cpu {
namespace {

class SoftmaxCall final : public FloatCall {
 public:
  SoftmaxCall(const PreparedStep& step, const Lines& lines, CpuContext& cpu)
      : FloatCall(step, "softmax", cpu), lines_(lines) {}

  void run(Scratch& /*scratch*/) override {
    const auto kernel = lines_.are_rows ? kernels_.softmax_rows : kernels_.softmax_columns;
    const PreparedValue* in = step().input(0);
    const PreparedValue* out = step().output();
    for_each_block(pool_, lines_.grid, 4 * kElementCost, [&](const Block& block) {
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
        divisor_(is_mean ? static_cast<float>(lines.length) : 1) {}

  void run(Scratch& scratch) override {
    const PreparedValue* in = step().input(0);
    float* out = step().output()->data<float>();
    if (!lines_.are_rows && lines_.length >= 4 * kStretch) return sum_by_stretches(*in, out, scratch);
    for_each_block(pool_, lines_.grid, kElementCost / 2, [&](const Block& block) {
      const Source source = lines_.locate(source_of(in), *in, block);
      if (lines_.are_rows) {
        kernels_.sum_rows(block.extent(), source, divisor_, out + block.rows.first);
      } else {
        kernels_.sum_columns(block.extent(), source, divisor_,
                             out + block.matrix * lines_.grid.extent.columns + block.columns.first);
      }
    });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return &value == step().input(0) && lines_.has_rows_of(value);
  }

 private:
  static constexpr size_t kStretch = 128;

  // Threads take a large image's rows as they did in the step that wrote it. The stretches do not depend on
  // the threads, so neither does the result.
  void sum_by_stretches(const PreparedValue& in, float* out, Scratch& scratch) const {
    const size_t matrices = lines_.grid.matrices;
    const size_t columns = lines_.grid.extent.columns;
    const size_t stretches = divide_up(lines_.length, kStretch);
    const Destination sums{scratch.take<float>(matrices * stretches * columns).data(), columns};
    const double cost = static_cast<double>(in.size()) * kElementCost / 2;
    for_each_range(pool_, matrices * stretches, cost, [&](Range range, size_t /*worker*/) {
      for (size_t index = range.first; index < range.end(); ++index) {
        const Block block{
            index / stretches, part_of(lines_.length, 1, index % stretches, stretches), {0, columns}};
        kernels_.sum_columns(block.extent(), lines_.locate(source_of(&in), in, block), 1,
                             from(sums, index).data);
      }
    });
    for (size_t matrix = 0; matrix < matrices; ++matrix) {
      kernels_.sum_columns({stretches, columns}, {from(sums, matrix * stretches).data, columns}, divisor_,
                           out + matrix * columns);
    }
  }

  Lines lines_;
  float divisor_;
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
