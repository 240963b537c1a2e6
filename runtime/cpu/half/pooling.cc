// Pooling, and means over a run of neighbouring axes.

#include "runtime/cpu/float/pooling.h"

#include "runtime/cpu/half/lowerings.h"
#include "runtime/cpu/half/tables.h"
#include "runtime/cpu/lines.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::cpu {
namespace {

constexpr Half kMinusInfinity = 0xfc00;

class PoolCall final : public HalfCall {
 public:
  PoolCall(const PreparedStep& step, const kernels::Window& window, std::vector<float> divisors,
           CpuContext& cpu)
      : HalfCall(step, "pool", cpu), window_(window), scales_(std::move(divisors)) {
    for (float& scale : scales_) scale = 1 / scale;
  }

  void run(Scratch& scratch) override {
    const PreparedValue* x = step().input(0);
    const HalfDestination out = half_destination_of(step().output());
    const HalfWalk walk{window_, static_cast<size_t>(x->extents[0]), static_cast<size_t>(x->row_length()),
                        half_source_of(x), scales_.empty() ? kMinusInfinity : Half{0}};
    walk.for_each_run(pool_, scratch, [&](const kernels::HalfTaps& taps, size_t first) {
      if (scales_.empty()) return kernels_.max_taps(taps, from(out, first));
      kernels_.sum_taps(taps, &scales_[first % scales_.size()], from(out, first));
    });
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return true; }

 private:
  kernels::Window window_;
  std::vector<float> scales_;  // For an average.
};

class MeanCall final : public HalfCall {
 public:
  MeanCall(const PreparedStep& step, const Lines& lines, CpuContext& cpu)
      : HalfCall(step, "mean", cpu), lines_(lines) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue* in = step().input(0);
    Half* out = step().output()->data<Half>();
    const float scale = 1 / static_cast<float>(lines_.length);
    for_each_block(pool_, lines_.grid, kHalfCost, [&](const Block& block) {
      const HalfSource source = lines_.locate(half_source_of(in), *in, block);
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
};

}  // namespace

CallPtr lower_half_pool(const PreparedStep& step, CpuContext& cpu) {
  using Kind = ops::Pool::Kind;
  const auto* op = step.op<ops::Pool>();
  if (op == nullptr || op->kind == Kind::kLp || op->layout != ops::Layout::kChannelsLast ||
      step.outputs.size() != 1 || !is_half(step, cpu))
    return nullptr;
  const ops::WindowGeometry geometry = op->geometry(step.input(0)->extents);
  const std::optional<kernels::Window> window = window_for(geometry);
  if (!window || is_mostly_padding(geometry)) return nullptr;
  return std::make_unique<PoolCall>(
      step, *window,
      op->kind == Kind::kAverage ? averaging_divisors(geometry, op->count_include_pad) : std::vector<float>(),
      cpu);
}

CallPtr lower_half_mean(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Reduce>();
  if (op == nullptr || op->kind != ops::Reduce::Kind::kMean || !is_half(step.input(0), cpu)) return nullptr;
  const std::optional<Lines> lines = Lines::reduced_by(*op, step);
  return lines ? std::make_unique<MeanCall>(step, *lines, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
