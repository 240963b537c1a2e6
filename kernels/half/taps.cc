// Depthwise convolution and pooling with any window, through a row table.

#include "kernels/half/entry_points.h"
#include "kernels/half/halves.h"

namespace onnxplan::kernels::half {
namespace {

ONNXPLAN_INLINE inline const Half* input_at(const uint8_t* const* entry, size_t channel) {
  return reinterpret_cast<const Half*>(*entry) + channel;
}

// Pixels in flight hide each other's latency and share the weights.
template <size_t Pixels>
[[gnu::noinline]] size_t convolve_pixels(const HalfTaps job, const Half* panels, const HalfResults results,
                                         size_t first) {
  const Limits limits(results.activation);
  const auto convolve = [&]<size_t Vectors>(size_t channel, auto lanes) ONNXPLAN_INLINE {
    Halves sums[Pixels][Vectors];
    const auto for_each_sum = [&](auto visit) ONNXPLAN_INLINE {
      ONNXPLAN_UNROLL
      for (size_t index = 0; index < Pixels * Vectors; ++index)
        visit(sums[index / Vectors][index % Vectors], index / Vectors, index % Vectors);
    };
    Halves factors[Vectors] = {};
    const auto load_factors = [&](const Half* from, auto some) ONNXPLAN_INLINE {
      ONNXPLAN_UNROLL
      for (size_t v = 0; v < Vectors; ++v) factors[v] = load(from + v * kHalfLanes, some);
    };
    if (results.bias != nullptr) load_factors(results.bias + channel, lanes);
    for_each_sum([&](Halves& sum, size_t /*pixel*/, size_t v) ONNXPLAN_INLINE { sum = factors[v]; });

    const Half* weights = panels + channel / kPanelWidth * job.taps * kPanelWidth + channel % kPanelWidth;
    const uint8_t* const* entries = job.row_table + first;
    for (size_t tap = 0; tap < job.taps; ++tap, weights += kPanelWidth, entries += job.extent.rows) {
      const Half* pixels[Pixels];
      Halves inputs[Pixels][Vectors];
      ONNXPLAN_UNROLL
      for (size_t pixel = 0; pixel < Pixels; ++pixel)
        pixels[pixel] = opaque(input_at(entries + pixel, channel));
      load_factors(weights, AllLanes{});
      for_each_sum([&](Halves& /*sum*/, size_t pixel, size_t v)
                       ONNXPLAN_INLINE { inputs[pixel][v] = load(pixels[pixel] + v * kHalfLanes, lanes); });
      for_each_sum([&](Halves& sum, size_t pixel, size_t v)
                       ONNXPLAN_INLINE { sum = mul_add(inputs[pixel][v], factors[v], sum); });
    }

    const auto place = [&](auto matrix, size_t pixel, size_t v) ONNXPLAN_INLINE {
      return matrix.data + (first + pixel) * matrix.pitch + channel + v * kHalfLanes;
    };
    if (results.residual.data != nullptr) {
      for_each_sum([&](Halves& sum, size_t pixel, size_t v)
                       ONNXPLAN_INLINE { sum += load(place(results.residual, pixel, v), lanes); });
    }
    for_each_sum([&](Halves& sum, size_t /*pixel*/, size_t /*v*/) ONNXPLAN_INLINE { sum = limits(sum); });
    for_each_sum([&](Halves& sum, size_t pixel, size_t v)
                     ONNXPLAN_INLINE { store(place(results.out, pixel, v), sum, lanes); });
  };
  for (; first + Pixels <= job.extent.rows; first += Pixels)
    for_each_half_run<kPanelVectors>(job.extent.columns, convolve);
  return first;
}

// Stores finish(pixel, joined), where join(joined, input) has taken in each of the pixel's taps.
template <class Joined>
ONNXPLAN_INLINE inline void join_taps(const HalfTaps job, Joined start, HalfDestination out, auto join,
                                      auto finish) {
  for (size_t pixel = 0; pixel < job.extent.rows; ++pixel) {
    for_each_half_run<4>(job.extent.columns, [&]<size_t Vectors>(size_t channel, auto lanes) ONNXPLAN_INLINE {
      Joined joined[Vectors];
      ONNXPLAN_UNROLL
      for (Joined& each : joined) each = start;
      for (size_t tap = 0; tap < job.taps; ++tap) {
        const Half* from = input_at(job.row_table + tap * job.extent.rows + pixel, channel);
        ONNXPLAN_UNROLL
        for (size_t v = 0; v < Vectors; ++v) joined[v] = join(joined[v], load(from + v * kHalfLanes, lanes));
      }
      ONNXPLAN_UNROLL
      for (size_t v = 0; v < Vectors; ++v)
        store(out.data + pixel * out.pitch + channel + v * kHalfLanes, finish(pixel, joined[v]), lanes);
    });
  }
}

}  // namespace

void depthwise(const HalfTaps& job, const Half* panels, const HalfResults& results) {
  convolve_pixels<1>(job, panels, results, convolve_pixels<4>(job, panels, results, 0));
  if (Limits(results.activation).needs_second_pass)
    unary(results.activation, job.extent, {results.out.data, results.out.pitch}, results.out);
}

void max_taps(const HalfTaps& job, HalfDestination out) {
  join_taps(
      job, splat_half(-kInfinity), out, [](Halves a, Halves b) { return max(a, b); },
      [](size_t /*pixel*/, Halves largest) { return largest; });
}

void sum_taps(const HalfTaps& job, const float* scales, HalfDestination out) {
  join_taps(
      job, Widened{}, out, [](Widened sum, Halves x) { return sum + widen(x); },
      [&](size_t pixel, Widened sum) { return narrow(sum * scales[pixel]); });
}

}  // namespace onnxplan::kernels::half
