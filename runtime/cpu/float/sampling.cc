// RoiAlign and GridSample read all channels at each of many scattered points. On a channels-last copy of the
// image, each such read is a run of vectors.

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/detection/roi.h"
#include "runtime/ops/sampling/grid.h"

namespace onnxplan::cpu {
namespace {

class SamplingCall : public FloatCall {
 protected:
  SamplingCall(const PreparedStep& step, CpuContext& cpu)
      : FloatCall(step, "blend", cpu),
        spatial_(ops::ImageAxes(step.input(0)->extents, ops::Layout::kChannelsFirst).spatial),
        images_(static_cast<size_t>(step.input(0)->extents[0])),
        channels_(static_cast<size_t>(step.input(0)->extents[1])),
        pixels_(static_cast<size_t>(element_count(spatial_))),
        output_pixels_(step.output()->size() / channels_ / static_cast<size_t>(step.output()->extents[0])) {}

  // The whole batch, as a row for each pixel.
  Source pixel_rows(Scratch& scratch) const {
    const Source planes{step().input(0)->data<float>(), pixels_};
    const Destination rows{scratch.take<float>(step().input(0)->size()).data(), channels_};
    const Grid grid = element_grid(images_, {channels_, pixels_}, Whole::kColumns);
    for_each_block(pool_, grid, 2 * kElementCost, [&](const Block& block) {
      kernels_.transpose(block.extent(), from(from(planes, block.matrix * channels_), block),
                         from(rows, block.matrix * pixels_ + block.columns.first));
    });
    return {rows.data, rows.pitch};
  }

  // Turns finished pixels back into planes.
  void store(const float* rows, size_t image, Range pixels) const {
    const Destination planes{step().output()->data<float>(), output_pixels_};
    kernels_.transpose({pixels.count, channels_}, {rows, channels_},
                       from(planes, image * channels_, pixels.first));
  }

  double cost() const { return static_cast<double>(step().output()->size()) * 4 * kElementCost; }

  Extents spatial_;
  size_t images_;
  size_t channels_;
  size_t pixels_;
  size_t output_pixels_;
};

class RoiAlignCall final : public SamplingCall {
 public:
  RoiAlignCall(const PreparedStep& step, const ops::RoiAlign& op, CpuContext& cpu)
      : SamplingCall(step, cpu), op_(op) {}

  void run(Scratch& scratch) override {
    const std::span<int64_t> images = scratch.take<int64_t>(step().input(2)->size());
    step().input(2)->tensor().read(0, images);
    for (const int64_t image : images) ops::checked_image(image, static_cast<int64_t>(images_));

    const Source x = pixel_rows(scratch);
    const size_t most_down = op_.most_taps(spatial_[0]);
    const size_t most_across = op_.most_taps(spatial_[1]);
    const PerWorker<ops::Tap> taps(scratch, pool_, most_down + most_across);
    const PerWorker<size_t> sources(scratch, pool_, most_down * most_across);
    const PerWorker<float> weights(scratch, pool_, most_down * most_across);
    const PerWorker<float> bins(scratch, pool_, output_pixels_ * channels_);
    for_each_range(pool_, images.size(), cost(), [&](Range regions, size_t worker) {
      for (size_t at = regions.first; at < regions.end(); ++at) {
        const float* region = step().input(1)->data<float>() + 4 * at;
        const Source image = from(x, static_cast<size_t>(images[at]) * pixels_);
        Destination out{bins[worker], channels_};
        for (int64_t row = 0; row < op_.rows; ++row) {
          const ops::RoiAlign::Bin down = op_.bin(region, 0, spatial_[0], row, taps[worker]);
          for (int64_t column = 0; column < op_.columns; ++column, out = from(out, 1)) {
            const ops::RoiAlign::Bin across =
                op_.bin(region, 1, spatial_[1], column, taps[worker] + most_down);
            const size_t count = cross(down, across, sources[worker], weights[worker]);
            kernels_.blend({{1, channels_}, count, sources[worker], weights[worker], image, out});
          }
        }
        store(bins[worker], at, {0, output_pixels_});
      }
    });
  }

 private:
  size_t cross(const ops::RoiAlign::Bin& down, const ops::RoiAlign::Bin& across, size_t* sources,
               float* weights) const {
    const double share = 1 / static_cast<double>(std::max<size_t>(down.points * across.points, 1));
    size_t count = 0;
    for (const ops::Tap& row : down.taps) {
      for (const ops::Tap& column : across.taps) {
        sources[count] = static_cast<size_t>(row.index * spatial_[1] + column.index);
        weights[count++] = static_cast<float>(row.weight * column.weight * share);
      }
    }
    return count;
  }

  ops::RoiAlign op_;
};

class GridSampleCall final : public SamplingCall {
 public:
  GridSampleCall(const PreparedStep& step, const ops::GridSample& op, CpuContext& cpu)
      : SamplingCall(step, cpu), op_(op) {}

  void run(Scratch& scratch) override {
    const Source x = pixel_rows(scratch);
    const size_t blocks = divide_up(output_pixels_, kPoints);
    const PerWorker<float> rows(scratch, pool_, kPoints * channels_);
    for_each_range(pool_, images_ * blocks, cost(), [&](Range range, size_t worker) {
      ops::Stencil stencil;
      for (size_t block = range.first; block < range.end(); ++block) {
        const size_t image = block / blocks;
        const size_t first = block % blocks * kPoints;
        const Range points{first, std::min(kPoints, output_pixels_ - first)};
        const Source grid = from(source_of(step().input(1)), image * output_pixels_ + first);
        for (size_t at = 0; at < points.count; ++at) {
          op_.locate(from(grid, at).data, spatial_, stencil);
          sample(stencil, from(x, image * pixels_), {rows[worker] + at * channels_});
        }
        store(rows[worker], image, points);
      }
    });
  }

 private:
  static constexpr size_t kPoints = 64;

  void sample(const ops::Stencil& stencil, Source image, Destination out) const {
    size_t sources[ops::Stencil::kMaxTaps];
    float weights[ops::Stencil::kMaxTaps];
    size_t count = 0;
    for (const ops::Tap& tap : stencil.taps()) {
      sources[count] = static_cast<size_t>(tap.index);
      weights[count++] = static_cast<float>(tap.weight);
    }
    kernels_.blend({{1, channels_}, count, sources, weights, image, out});
  }

  ops::GridSample op_;
};

}  // namespace

CallPtr lower_roi_align(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::RoiAlign>();
  if (op == nullptr || op->mode != ops::RoiAlign::Mode::kAverage || !is_float(*step.input(0))) return nullptr;
  return std::make_unique<RoiAlignCall>(step, *op, cpu);
}

CallPtr lower_grid_sample(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::GridSample>();
  return op != nullptr && is_float(step) ? std::make_unique<GridSampleCall>(step, *op, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
