#include "runtime/cpu/integer/byte_images.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/cpu/integer/row_tables.h"
#include "runtime/ops/integer/neighbourhoods.h"
#include "runtime/schedule/sum_range.h"

namespace onnxplan::cpu {
namespace {

// How many taps count, for each output pixel of an image.
std::vector<int32_t> divisors(const ops::IntegerAveragePool& op, const ops::WindowGeometry& geometry) {
  std::vector<int32_t> counts{1};
  for (const ops::WindowAxis& axis : geometry) {
    std::vector<int32_t> wider;
    for (const int32_t count : counts) {
      for (int64_t output = 0; output < axis.output; ++output)
        wider.push_back(static_cast<int32_t>(count * op.divisor(axis, output)));
    }
    counts = std::move(wider);
  }
  return counts;
}

class PoolCall final : public IntegerCall {
 public:
  PoolCall(const PreparedStep& step, const ops::Pool& form, const kernels::Window& window, CpuContext& cpu)
      : IntegerCall(step, "pool", cpu), cpu_(cpu), layout_(form.layout), window_(window) {
    const auto* average = step.op<ops::IntegerAveragePool>();
    if (average == nullptr) return;
    const ops::WindowGeometry geometry = form.geometry(step.input(0)->extents);
    for (const int32_t divisor : divisors(*average, geometry)) {
      scales_.push_back(average->output.multiplier(step.input(0)->quantization().scale() /
                                                   static_cast<float>(std::max(divisor, 1))));
    }
    taps_on_image_ = divisors({}, geometry);
    rounding_ = rounding_of(average->output);
  }

  void run(Scratch& scratch) override {
    const PreparedValue& x = *step().input(0);
    const ByteImageAccess images(cpu_, layout_, scratch);
    const TableWalk walk{window_,
                         static_cast<size_t>(x.extents[0]),
                         static_cast<size_t>(x.extents[ops::channel_axis(layout_, x.rank())]),
                         with_rows(byte_input_of(x), images.read(x)),
                         static_cast<uint8_t>(lowest_byte(x.element)),
                         images.write(*step().output())};
    walk.for_each_run(machine_.pool, scratch, [&](const kernels::ByteTaps& taps, size_t first) {
      if (scales_.empty()) return machine_.kernels.max_taps(taps);
      const size_t pixel = first % scales_.size();
      machine_.kernels.sum_taps(
          taps, {walk.in.zero_point, nullptr, &taps_on_image_[pixel], &scales_[pixel], rounding_});
    });
    images.finish(walk.out, *step().output());
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override {
    return layout_ == ops::Layout::kChannelsLast;
  }

 private:
  CpuContext& cpu_;
  ops::Layout layout_;
  kernels::Window window_;

  // For averages.
  std::vector<float> scales_;
  std::vector<int32_t> taps_on_image_;
  kernels::Rounding rounding_;
};

}  // namespace

CallPtr lower_byte_pool(const PreparedStep& step, CpuContext& cpu) {
  const auto* average = step.op<ops::IntegerAveragePool>();
  const ops::Pool* form = average != nullptr ? &average->form : step.op<ops::Pool>();
  if (form == nullptr || step.outputs.size() != 1 || !has_bytes(*step.input(0))) return nullptr;
  const ops::WindowGeometry geometry = form->geometry(step.input(0)->extents);
  const std::optional<kernels::Window> window = window_for(geometry);
  if (!window || is_mostly_padding(geometry) || !sums_fit_32_bits(step)) return nullptr;
  return std::make_unique<PoolCall>(step, *form, *window, cpu);
}

}  // namespace onnxplan::cpu
