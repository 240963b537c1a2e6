// Between bytes and floats, and from one scale to another.

#include "kernels/integer/entry_points.h"
#include "kernels/integer/simd/rounder.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

void quantize(Extent extent, Source in, float scale, const Rounding& rounding, ByteDestination out) {
  const Rounder round_to_bytes(rounding);
  const auto convert = [&](const float* from) ONNXPLAN_INLINE {
    return in_order(round_to_bytes(by_part([&](size_t part) ONNXPLAN_INLINE {
      const Vector steps = load(from + part * kLanes) / scale;
      return steps > -kInfinity ? steps : splat(-kInfinity);
    })));
  };
  for (size_t row = 0; row < extent.rows; ++row) {
    const float* from = in.data + row * in.pitch;
    uint8_t* to = out.data + row * out.pitch;
    size_t index = 0;
    for (; index + kByteLanes <= extent.columns; index += kByteLanes)
      write(to + index, convert(from + index));
    if (index == extent.columns) continue;
    float tail[kByteLanes] = {};
    for_each_vector(extent.columns - index, [&](size_t lane, auto lanes) ONNXPLAN_INLINE {
      store(tail + lane, load(from + index + lane, lanes));
    });
    store(to + index, convert(tail), first_bytes(extent.columns - index));
  }
}

void dequantize(Extent extent, const ByteInput& in, float scale, Destination out) {
  const AsUnsigned view(in);
  const ByteSource rows = in.rows;
  for (size_t row = 0; row < extent.rows; ++row) {
    for_each_byte_vector(extent.columns, [&](size_t index, auto lanes) ONNXPLAN_INLINE {
      const Woven<Ints> x = widen(for_weaving(load(rows.data + row * rows.pitch + index, lanes) ^ view.flip));
      ONNXPLAN_UNROLL
      for (size_t part = 0; part < kParts; ++part) {
        const size_t first = index + part * kLanes;
        if (first >= extent.columns) break;
        const Vector real = to_floats(x.part[part] - view.zero_point) * scale;
        with_lanes(smaller(kLanes, extent.columns - first), [&](auto floats) ONNXPLAN_INLINE {
          store(out.data + row * out.pitch + first, real, floats);
        });
      }
    });
  }
}

void requantize_bytes(Extent extent, const ByteInput& in, float scale, const Rounding& rounding,
                      ByteDestination out) {
  const AsUnsigned view(in);
  const ByteSource rows = in.rows;
  const Rounder round_to_bytes(rounding);
  for (size_t row = 0; row < extent.rows; ++row) {
    for_each_byte_vector(extent.columns, [&](size_t index, auto lanes) ONNXPLAN_INLINE {
      const Woven<Ints> x = widen(load(rows.data + row * rows.pitch + index, lanes) ^ view.flip);
      const Woven<Ints> centred =
          by_part([&](size_t part) ONNXPLAN_INLINE { return x.part[part] - view.zero_point; });
      store(out.data + row * out.pitch + index, requantize(centred, scale, round_to_bytes), lanes);
    });
  }
}

FloatRange range_with_zero(const float* in, size_t count) {
  Woven<Vector> low{};
  Woven<Vector> high{};
  const auto take = [&](size_t part, Vector x) ONNXPLAN_INLINE {
    low.part[part] = x < low.part[part] ? x : low.part[part];
    high.part[part] = x > high.part[part] ? x : high.part[part];
  };
  for (; count >= kByteLanes; count -= kByteLanes, in += kByteLanes) {
    ONNXPLAN_UNROLL
    for (size_t part = 0; part < kParts; ++part) take(part, load(in + part * kLanes));
  }
  for_each_vector(count, [&](size_t index, auto lanes) ONNXPLAN_INLINE { take(0, load(in + index, lanes)); });
  ONNXPLAN_UNROLL
  for (size_t part = 1; part < kParts; ++part) {
    take(0, low.part[part]);
    take(0, high.part[part]);
  }
  return {across_lanes(low.part[0], at_most)[0], across_lanes(high.part[0], at_least)[0]};
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
