#include "runtime/ops/normalization/group_norm.h"

#include <cmath>

#include "runtime/ops/windows/image.h"

namespace onnxplan::ops {

void GroupNorm::attributes(Fields& field) {
  field.integer("num_groups", groups);
  field.real("epsilon", epsilon);
  layout_attribute(field, layout);
}

std::string_view GroupNorm::label() const { return groups == 0 ? "InstanceNormalization" : kSignature.name; }

void GroupNorm::infer(Operands in, Results out) const {
  require_float(in[0], "the input");
  require_min_rank(in[0], 2, "the input");
  const Dim channels = ImageAxes(in[0].dims(), layout).channels;
  require(groups == 0 || (groups > 0 && channels.number_or(0) % groups == 0),
          "{} channels do not divide into {} groups", channels, groups);
  for (const size_t input : {1, 2}) {
    const std::string_view what = input == 1 ? "the scale" : "the bias";
    require_float(in[input], what);
    require_rank(in[input], 1, what);
    require(!differ(in[input].dims()[0], channels), "{} has {} values for {} channels", what,
            in[input].dims()[0], channels);
  }
  out[0] = in[0].type();
}

void GroupNorm::run(Inputs in, Outputs out, Scratch& scratch) const {
  const WideImage x(in[0].extents, layout, scratch);
  const int64_t size = group_size(x.channels());
  const auto mean_of = [&](int64_t first_channel, auto&& term) {
    double sum = 0;
    for (int64_t channel = first_channel; channel < first_channel + size; ++channel) {
      for (int64_t pixel = 0; pixel < x.pixels(); ++pixel) sum += term(x.at(channel, pixel));
    }
    return sum / static_cast<double>(size * x.pixels());
  };
  for (int64_t image = 0; image < in[0].extents[0]; ++image) {
    x.load(in[0], image);
    for (int64_t first = 0; first < x.channels(); first += size) {
      const double mean = mean_of(first, [](double value) { return value; });
      const double variance = mean_of(first, [&](double value) { return (value - mean) * (value - mean); });
      for (int64_t channel = first; channel < first + size; ++channel) {
        const double factor = in[1].get<double>(channel) / std::sqrt(variance + epsilon);
        const auto bias = in[2].get<double>(channel);
        for (int64_t pixel = 0; pixel < x.pixels(); ++pixel) {
          x.at(channel, pixel) = (x.at(channel, pixel) - mean) * factor + bias;
        }
      }
    }
    x.store(out[0], image);
  }
}

}  // namespace onnxplan::ops
