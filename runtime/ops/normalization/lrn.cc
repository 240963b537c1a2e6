#include "runtime/ops/normalization/lrn.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/windows/image.h"

namespace onnxplan::ops {

void Lrn::attributes(Fields& field) {
  field.integer("size", size);
  field.real("alpha", alpha);
  field.real("beta", beta);
  field.real("bias", bias);
  layout_attribute(field, layout);
}

void Lrn::infer(Operands in, Results out) const {
  require(size >= 1, "size is {}, expected 1 or more", size);
  require_float(in[0], "the input");
  require_min_rank(in[0], 2, "the input");
  out[0] = in[0].type();
}

void Lrn::run(Inputs in, Outputs out, Scratch& scratch) const {
  const WideImage x(in[0].extents, layout, scratch);
  const WideImage y(in[0].extents, layout, scratch);
  for (int64_t image = 0; image < in[0].extents[0]; ++image) {
    x.load(in[0], image);
    for (int64_t channel = 0; channel < x.channels(); ++channel) {
      const int64_t first = std::max<int64_t>(channel - channels_before(), 0);
      const int64_t last = std::min(channel + channels_after(), x.channels() - 1);
      for (int64_t pixel = 0; pixel < x.pixels(); ++pixel) {
        double squares = 0;
        for (int64_t other = first; other <= last; ++other)
          squares += x.at(other, pixel) * x.at(other, pixel);
        y.at(channel, pixel) =
            x.at(channel, pixel) / std::pow(bias + alpha * squares / static_cast<double>(size), beta);
      }
    }
    y.store(out[0], image);
  }
}

}  // namespace onnxplan::ops
