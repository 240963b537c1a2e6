#include "runtime/ops/normalization/batch_norm.h"

#include <cmath>

#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

enum Input : uint8_t { kX, kScale, kShift, kMean, kVariance };
constexpr std::string_view kInputNames[] = {"the input", "the scale", "the bias", "the mean", "the variance"};

struct Channel {
  double mean;
  double factor;
  double shift;
};

}  // namespace

void BatchNorm::attributes(Fields& field) {
  field.real("epsilon", epsilon);
  layout_attribute(field, layout);
}

void BatchNorm::infer(Operands in, Results out) const {
  for (size_t input = kX; input <= kVariance; ++input) require_float(in[input], kInputNames[input]);
  require_min_rank(in[kX], 2, "the input");
  const Dim channels = in[kX].dims()[channel_axis(layout, in[kX].rank())];
  for (size_t input = kScale; input <= kVariance; ++input) {
    require_rank(in[input], 1, kInputNames[input]);
    const Dim length = in[input].dims()[0];
    require(!differ(length, channels), "{} has {} values for {} channels", kInputNames[input], length,
            channels);
  }
  out[0] = in[kX].type();
}

void BatchNorm::run(Inputs in, Outputs out, Scratch& scratch) const {
  const auto [outer, length, inner] = split_at(in[kX].extents, channel_axis(layout, in[kX].rank()));
  const std::span<Channel> channels = scratch.take<Channel>(length);
  for (size_t at = 0; at < channels.size(); ++at) {
    channels[at] = {.mean = in[kMean].get<double>(at),
                    .factor = in[kScale].get<double>(at) / std::sqrt(in[kVariance].get<double>(at) + epsilon),
                    .shift = in[kShift].get<double>(at)};
  }
  const std::span<double> slab = scratch.take<double>(length * inner);
  for (int64_t at = 0; at < outer; ++at) {
    in[kX].read(at * slab.size(), slab);
    for (int64_t index = 0; index < length; ++index) {
      const auto [mean, factor, shift] = channels[index];
      for (double& value : slab.subspan(index * inner, inner)) value = (value - mean) * factor + shift;
    }
    out[0].write(at * slab.size(), slab);
  }
}

}  // namespace onnxplan::ops
