#include <cmath>

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/normalization/group_norm.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/windows/image.h"

namespace onnxplan::cpu {
namespace {

class LayerNormCall final : public FloatCall {
 public:
  LayerNormCall(const PreparedStep& step, const ops::LayerNorm& op, size_t columns, CpuContext& cpu)
      : FloatCall(step, "normalize", cpu), op_(op), extent_{step.output()->size() / columns, columns} {}

  void run(Scratch& /*scratch*/) override {
    const Source in{step().input(0)->data<float>(), extent_.columns};
    const Destination out{step().output()->data<float>(), extent_.columns};
    const double cost = static_cast<double>(extent_.rows * extent_.columns) * 2 * kElementCost;
    for_each_range(pool_, extent_.rows, cost, [&](Range rows, size_t /*worker*/) {
      kernels_.normalize_rows({.extent = {rows.count, extent_.columns},
                               .in = from(in, rows.first),
                               .out = from(out, rows.first),
                               .scale = source_of(step().input(1)).data,
                               .bias = source_of(step().input(2)).data,
                               .epsilon = op_.epsilon,
                               .rms = op_.rms});
    });
  }

  bool may_overwrite(const PreparedValue& input) const override { return &input == step().input(0); }

 private:
  ops::LayerNorm op_;
  Extent extent_;
};

// Takes each channel's moments over stretches of pixels, joins them by group, and scales and shifts. The
// stretches do not depend on the threads, so neither does the result.
class GroupNormCall final : public FloatCall {
 public:
  GroupNormCall(const PreparedStep& step, const ops::GroupNorm& op, CpuContext& cpu)
      : FloatCall(step, "group normalize", cpu), op_(op), planar_(op.layout == ops::Layout::kChannelsFirst) {
    const ops::ImageAxes image(step.output()->extents, op.layout);
    images_ = static_cast<size_t>(image.batch);
    channels_ = static_cast<size_t>(image.channels);
    pixels_ = static_cast<size_t>(element_count(image.spatial));
    stretches_ = planar_ ? 1 : divide_up(pixels_, kStretch);
  }

  void run(Scratch& scratch) override {
    const Moments moments{scratch.take<float>(stretches_ * channels_).data(),
                          scratch.take<float>(stretches_ * channels_).data()};
    float* scales = scratch.take<float>(channels_).data();
    float* shifts = scratch.take<float>(channels_).data();
    const Extent extent = planar_ ? Extent{channels_, pixels_} : Extent{pixels_, channels_};
    for (size_t image = 0; image < images_; ++image) {
      const Source in = from(Source{step().input(0)->data<float>(), extent.columns}, image * extent.rows);
      const Destination out =
          from(Destination{step().output()->data<float>(), extent.columns}, image * extent.rows);
      measure(in, moments);
      join(moments, scales, shifts);
      for_each_block(pool_, element_grid(1, extent), kElementCost, [&](const Block& block) {
        const size_t channel = planar_ ? block.rows.first : block.columns.first;
        const size_t pitch = planar_ ? 1 : 0;
        kernels_.scale_and_shift(block.extent(), from(in, block), {scales + channel, pitch, planar_},
                                 {shifts + channel, pitch, planar_}, from(out, block));
      });
    }
  }

  bool may_overwrite(const PreparedValue& input) const override { return &input == step().input(0); }

 private:
  static constexpr size_t kStretch = 128;

  struct Moments {
    float* means;  // [stretches][channels], as are the variances.
    float* variances;
  };

  size_t length_of(size_t stretch) const {
    return planar_ ? pixels_ : std::min(kStretch, pixels_ - stretch * kStretch);
  }

  void measure(Source in, const Moments& moments) const {
    const double cost = static_cast<double>(channels_ * pixels_) * kElementCost;
    for_each_range(pool_, planar_ ? channels_ : stretches_, cost, [&](Range range, size_t /*worker*/) {
      for (size_t at = range.first; at < range.end(); ++at) {
        if (planar_) {
          kernels_.row_moments({1, pixels_}, from(in, at), moments.means + at, moments.variances + at);
        } else {
          kernels_.column_moments({length_of(at), channels_}, from(in, at * kStretch),
                                  moments.means + at * channels_, moments.variances + at * channels_);
        }
      }
    });
  }

  void join(const Moments& moments, float* scales, float* shifts) const {
    const auto size = static_cast<size_t>(op_.group_size(static_cast<int64_t>(channels_)));
    for (size_t first = 0; first < channels_; first += size) {
      const auto average = [&](const auto& term) {
        double sum = 0;
        for (size_t stretch = 0; stretch < stretches_; ++stretch) {
          const auto length = static_cast<double>(length_of(stretch));
          for (size_t channel = first; channel < first + size; ++channel)
            sum += length * term(stretch * channels_ + channel);
        }
        return sum / static_cast<double>(size * pixels_);
      };
      const double mean = average([&](size_t at) { return moments.means[at]; });
      const double variance = average([&](size_t at) {
        return moments.variances[at] + (moments.means[at] - mean) * (moments.means[at] - mean);
      });
      for (size_t channel = first; channel < first + size; ++channel) {
        scales[channel] =
            static_cast<float>(step().input(1)->data<float>()[channel] / std::sqrt(variance + op_.epsilon));
        shifts[channel] =
            static_cast<float>(step().input(2)->data<float>()[channel] - mean * scales[channel]);
      }
    }
  }

  ops::GroupNorm op_;
  bool planar_;
  size_t images_ = 0;
  size_t channels_ = 0;
  size_t pixels_ = 0;
  size_t stretches_ = 0;
};

size_t size_of_last(const Extents& extents, size_t axes) {
  return static_cast<size_t>(
      element_count(extents.slice(extents.size() - std::min(axes, extents.size()), extents.size())));
}

}  // namespace

CallPtr lower_layer_norm(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::LayerNorm>();
  if (op == nullptr || !is_float(step) || step.outputs.size() > 1) return nullptr;
  const Extents& x = step.input(0)->extents;
  const size_t axes = x.size() - normalize_axis(op->axis, x.size());
  const size_t columns = size_of_last(x, axes);
  for (const PreparedValue* factors : {step.input(1), step.input(2)}) {
    if (factors != nullptr && (factors->size() != columns || size_of_last(factors->extents, axes) != columns))
      return nullptr;
  }
  return std::make_unique<LayerNormCall>(step, *op, columns, cpu);
}

CallPtr lower_group_norm(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::GroupNorm>();
  return op != nullptr && is_float(step) ? std::make_unique<GroupNormCall>(step, *op, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
