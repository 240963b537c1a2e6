#include "runtime/ops/sampling/deform_conv.h"

#include <algorithm>

#include "runtime/ops/products/panel_product.h"
#include "runtime/ops/sampling/stencil.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

enum Input : uint8_t { kX, kFilters, kOffsets, kShifts, kMask };
constexpr Layout kLayout = Layout::kChannelsFirst;

void require_per_tap(const Operand& operand, Shape expected, Dim channels, std::string_view what) {
  if (!operand.present()) return;
  require_float(operand, what);
  expected[1] = channels;
  bool fits = operand.rank() == expected.size();
  for (size_t axis = 0; fits && axis < expected.size(); ++axis)
    fits = !differ(operand.dims()[axis], expected[axis]);
  require(fits, "{} is {}, expected {}", what, operand.type(), expected);
}

// One image, with what moves and scales its taps.
struct Sampler {
  WindowGeometry axes;
  Extents kernel;
  int64_t offset_groups;
  WideImage x;
  WideImage offsets;
  std::optional<WideImage> mask;

  // Fills one column of a panel of [channels * taps] rows.
  void gather(const Index& output, int64_t pixel, std::span<PanelRow<double>> panel, size_t column) const {
    const int64_t taps = element_count(kernel);
    const int64_t channels = x.channels() / offset_groups;
    Stencil stencil;
    Index tap(axes.size());
    for (int64_t point = 0; point < offset_groups * taps; ++point, advance(tap, kernel)) {
      stencil.reset();
      for (size_t at = 0; at < axes.size(); ++at) {
        const WindowAxis& axis = axes[at];
        const auto plain =
            static_cast<double>(output[at] * axis.stride + tap[at] * axis.dilation - axis.pad_before);
        stencil.add_axis(axis.input, plain + offsets.at(point * axes.size() + at, pixel));
      }
      const double factor = mask ? mask->at(point, pixel) : 1;
      const int64_t first = point / taps * channels;
      for (int64_t channel = first; channel < first + channels; ++channel) {
        panel[channel * taps + point % taps][column] = factor * stencil.read(x, channel);
      }
    }
  }
};

}  // namespace

void DeformConv::attributes(Fields& field) {
  window.attributes(field);
  field.integer("group", groups);
  field.integer("offset_group", offset_groups);
}

void DeformConv::infer(Operands in, Results out) const {
  require(offset_groups >= 1, "offset_group is {}, expected 1 or more", offset_groups);
  require_sampled_image(in[kX]);
  const std::array plain{in[kX], in[kFilters], in[kShifts]};
  Conv{.window = window, .groups = groups}.infer(Operands(plain), out);
  const Dim channels = in[kX].dims()[1];
  require(channels.number_or(0) % offset_groups == 0, "{} channels do not divide into {} offset groups",
          channels, offset_groups);
  const Shape kernel = ImageAxes(in[kFilters].dims(), kLayout).spatial;
  const Dim points = element_count(kernel) * offset_groups;
  require_per_tap(in[kOffsets], out[0].dims(), points * std::ssize(kernel), "the offset");
  require_per_tap(in[kMask], out[0].dims(), points, "the mask");
}

void DeformConv::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Extents kernel = ImageAxes(in[kFilters].extents, kLayout).spatial;
  Sampler sampler{window.geometry(ImageAxes(in[kX].extents, kLayout).spatial, kernel),
                  kernel,
                  offset_groups,
                  {in[kX].extents, kLayout, scratch},
                  {in[kOffsets].extents, kLayout, scratch}};
  if (in.optional(kMask) != nullptr) sampler.mask.emplace(in[kMask].extents, kLayout, scratch);
  const WideImage y(out[0].extents, kLayout, scratch);
  const Extents outputs = ImageAxes(out[0].extents, kLayout).spatial;
  const std::span<double> weights = scratch.take<double>(in[kFilters].size());
  in[kFilters].read(0, weights);
  const size_t depth = weights.size() / y.channels();
  const std::span<PanelRow<double>> panel = scratch.take<PanelRow<double>>(depth * groups);

  for (int64_t image = 0; image < out[0].extents[0]; ++image) {
    sampler.x.load(in[kX], image);
    sampler.offsets.load(in[kOffsets], image);
    if (sampler.mask) sampler.mask->load(in[kMask], image);
    for (int64_t first = 0; first < y.pixels(); first += kPanelWidth) {
      const int64_t width = std::min<int64_t>(kPanelWidth, y.pixels() - first);
      for (size_t column = 0; column < kPanelWidth; ++column) {
        const int64_t pixel = first + std::min<int64_t>(column, width - 1);
        sampler.gather(index_at(pixel, outputs), pixel, panel, column);
      }
      for (int64_t channel = 0; channel < y.channels(); ++channel) {
        const size_t group = channel / (y.channels() / groups);
        const PanelRow<double> sums =
            weigh_rows(weights.data() + channel * depth, 1, panel.subspan(group * depth, depth));
        const double bias = in.optional(kShifts) != nullptr ? in[kShifts].get<double>(channel) : 0;
        for (int64_t column = 0; column < width; ++column)
          y.at(channel, first + column) = sums[column] + bias;
      }
    }
    y.store(out[0], image);
  }
}

}  // namespace onnxplan::ops
