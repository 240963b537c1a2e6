// Depthwise convolution, a vector of channels at a time. The arranged form of a layer is a header of one
// vector, and then for each block of channels its offsets, its scales, and its weights by group of taps.

#include "kernels/integer/depthwise_taps.h"
#include "kernels/integer/entry_points.h"
#include "kernels/integer/simd/rounder.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

struct Header {
  size_t block_size;
  bool has_quads;
};

constexpr size_t kScalesOffset = sizeof(Woven<Ints>);
constexpr size_t kWeightsOffset = kScalesOffset + sizeof(Woven<Vector>);
template <class Taps>
constexpr size_t kGroupSize = Taps::kTaps * sizeof(typename Taps::Weight) * kByteLanes;

// Where partial vectors are slow, the last block overlaps its neighbour.
size_t first_channel(size_t block, size_t channels) {
  if (kPartialVectorsAreFree || channels < kByteLanes) return block * kByteLanes;
  return smaller(block * kByteLanes, channels - kByteLanes);
}

// A sliding window groups the taps of each of its columns. Any other takes them all as one column.
Extent tap_grid(const Window& window, size_t channels) {
  return slides(window, channels) ? Extent{window.height.taps, window.width.taps}
                                  : Extent{tap_count(window), 1};
}

template <class Taps>
size_t block_size(Extent grid) {
  return kWeightsOffset + grid.columns * divide_up(grid.rows, Taps::kTaps) * kGroupSize<Taps>;
}

template <class Taps>
void arrange_channel(const DepthwiseLayer& layer, size_t channel, Extent grid, size_t place, uint8_t* block) {
  using Weight = typename Taps::Weight;
  const int32_t shift = layer.is_signed == kSignedInputs ? 0 : layer.is_signed ? 128 : -128;
  auto offset = static_cast<uint32_t>(layer.bias != nullptr ? layer.bias[channel] : 0);
  const int16_t* weight = layer.weights + channel * grid.rows * grid.columns;
  for (size_t row = 0; row < grid.rows; ++row) {
    for (size_t column = 0; column < grid.columns; ++column, ++weight) {
      const size_t group = column * divide_up(grid.rows, Taps::kTaps) + row / Taps::kTaps;
      const size_t index = place * Taps::kTaps + row % Taps::kTaps;
      write(block + kWeightsOffset + group * kGroupSize<Taps> + index * sizeof(Weight),
            static_cast<Weight>(*weight));
      offset -= static_cast<uint32_t>((layer.zero_point + shift) * *weight);
    }
  }
  write(block + place * sizeof(int32_t), offset);
  write(block + kScalesOffset + place * sizeof(float), layer.scales[channel]);
}

// The weights' type decides, not their values: a synthetic plan's small ones must cost what real ones do.
bool takes_quads(const DepthwiseLayer& layer) { return kHasQuadProduct && layer.has_centred_weights; }

template <class Visit>
ONNXPLAN_INLINE inline auto with_taps(bool has_quads, Visit visit) {
  if constexpr (kHasQuadProduct) {
    if (has_quads) return visit(QuadTaps{});
  }
  return visit(WideTaps{});
}

Bytes flip_for(bool is_signed) { return splat_byte(is_signed == kSignedInputs ? 0 : kTopBit); }

ONNXPLAN_INLINE inline Woven<Ints> first_sums(const uint8_t* block) {
  return by_part([&](size_t part) ONNXPLAN_INLINE { return read<Ints>(block + part * kByteLanes); });
}

ONNXPLAN_INLINE inline Bytes finish(const Woven<Ints>& sums, const uint8_t* block,
                                    const Rounder& round_to_bytes) {
  const Woven<Vector> real = by_part([&](size_t part) ONNXPLAN_INLINE { return to_floats(sums.part[part]); });
  return round_to_bytes(by_part([&](size_t part) ONNXPLAN_INLINE {
    return real.part[part] * read<Vector>(block + kScalesOffset + part * kByteLanes);
  }));
}

template <class Taps>
void run_table(const ByteTaps& job, const uint8_t* block, size_t channel, const Rounding& rounding) {
  const Rounder round_to_bytes(rounding);
  const Bytes flip = flip_for(job.is_signed);
  const ByteLanes lanes = first_bytes(smaller(kByteLanes, job.extent.columns - channel));
  for (size_t pixel = 0; pixel < job.extent.rows; ++pixel) {
    Woven<Ints> sums = first_sums(block);
    const uint8_t* weights = block + kWeightsOffset;
    for (size_t first = 0; first < job.taps; first += Taps::kTaps, weights += kGroupSize<Taps>) {
      Bytes taps[Taps::kTaps];
      ONNXPLAN_UNROLL
      for (size_t tap = 0; tap < Taps::kTaps; ++tap) {
        // A spare tap's weight is zero.
        const size_t entry = smaller(first + tap, job.taps - 1) * job.extent.rows + pixel;
        taps[tap] = load(job.row_table[entry] + channel, lanes) ^ flip;
      }
      Taps::add(sums, Taps::join(taps), weights);
    }
    store(job.out.data + pixel * job.out.pitch + channel, finish(sums, block, round_to_bytes), lanes);
  }
}

// Slides along one output row. Each input column is loaded and interleaved once, and added to every output
// whose window holds it: these are open at the same time, the oldest first.
template <class Taps, size_t Size, size_t Stride>
class Slider {
 public:
  ONNXPLAN_INLINE Slider(const SlidingRows& job, const uint8_t* block, size_t channel, size_t row)
      : block_(block),
        width_(job.width.input),
        x_(Size - kOpen * Stride - job.width.pad),
        flip_(flip_for(job.is_signed)),
        padding_(splat_byte(*job.padding) ^ flip_),
        lanes_(
            first_bytes(kPartialVectorsAreFree ? smaller(kByteLanes, job.channels - channel) : kByteLanes)) {
    ONNXPLAN_UNROLL
    for (size_t tap = 0; tap < Size; ++tap) {
      const size_t y = row * job.height.stride + tap * job.height.dilation - job.height.pad;
      lines_[tap] = y < job.height.input
                        ? ByteSource{job.in.data + y * width_ * job.in.pitch + channel, job.in.pitch}
                        : ByteSource{job.padding, 0};
    }
  }

  ONNXPLAN_INLINE void run(size_t outputs, const Rounder& round_to_bytes, ByteDestination out) {
    Woven<Ints> open[kOpen] = {};
    ONNXPLAN_UNROLL
    for (size_t opened = 1; opened < kOpen; ++opened) step(open);
    for (; outputs != 0; --outputs, out.data += out.pitch) {
      step(open);
      store(out.data, finish(open[0], block_, round_to_bytes), lanes_);
    }
  }

 private:
  static constexpr size_t kOpen = divide_up(Size, Stride);
  static constexpr size_t kGroups = divide_up(Size, Taps::kTaps);

  // Opens one output and completes the oldest.
  ONNXPLAN_INLINE void step(Woven<Ints> (&open)[kOpen]) {
    ONNXPLAN_UNROLL
    for (size_t index = 0; index + 1 < kOpen; ++index) {
      open[index] = by_part([&](size_t part) ONNXPLAN_INLINE { return open[index + 1].part[part]; });
    }
    block_ = opaque(block_);  // Weights hoisted out of the loop would only be spilled.
    open[kOpen - 1] = first_sums(block_);
    ONNXPLAN_UNROLL
    for (size_t column = 0; column < Stride; ++column, ++x_) add_column(open, Size - Stride + column);
  }

  // `oldest_tap` is this column's place in the window of the oldest output.
  ONNXPLAN_INLINE void add_column(Woven<Ints> (&open)[kOpen], size_t oldest_tap) const {
    Bytes taps[kGroups * Taps::kTaps];
    if (__builtin_expect(x_ < width_, 1)) {
      ONNXPLAN_UNROLL
      for (size_t tap = 0; tap < Size; ++tap)
        taps[tap] = load(lines_[tap].data + x_ * lines_[tap].pitch, lanes_) ^ flip_;
    } else {
      ONNXPLAN_UNROLL
      for (size_t tap = 0; tap < Size; ++tap) taps[tap] = padding_;
    }
    ONNXPLAN_UNROLL
    for (size_t tap = Size; tap < kGroups * Taps::kTaps; ++tap) taps[tap] = taps[Size - 1];

    ONNXPLAN_UNROLL
    for (size_t group = 0; group < kGroups; ++group) {
      const auto inputs = Taps::join(taps + group * Taps::kTaps);
      ONNXPLAN_UNROLL
      for (size_t index = 0; index < kOpen; ++index) {
        if (index * Stride > oldest_tap) continue;
        const size_t column = oldest_tap - index * Stride;
        Taps::add(open[index], inputs,
                  block_ + kWeightsOffset + (column * kGroups + group) * kGroupSize<Taps>);
      }
    }
  }

  const uint8_t* block_;
  ByteSource lines_[Size];
  size_t width_;
  size_t x_;  // The next column. One before the image wraps round, and so compares like one after it.
  Bytes flip_;
  Bytes padding_;
  ByteLanes lanes_;
};

template <class Taps, size_t Size, size_t Stride>
[[gnu::noinline]] void slide_rows(const SlidingRows& job, const uint8_t* blocks, const Rounding& rounding) {
  const Rounder round_to_bytes(rounding);
  for (size_t row = 0; row < job.rows; ++row) {
    uint8_t* out = job.out.data + row * job.width.output * job.out.pitch;
    for (size_t block = job.first_channel / kByteLanes; block * kByteLanes < job.channels; ++block) {
      const size_t channel = first_channel(block, job.channels);
      Slider<Taps, Size, Stride>(job, blocks + block * block_size<Taps>({Size, Size}), channel,
                                 job.first_row + row)
          .run(job.width.output, round_to_bytes, {out + channel, job.out.pitch});
    }
  }
}

}  // namespace

bool slides(const Window& window, size_t channels) {
  const auto& [depth, height, width] = window;
  return (kPartialVectorsAreFree || channels >= kByteLanes) && depth.taps == 1 && depth.stride == 1 &&
         depth.pad == 0 && depth.input == depth.output && height.taps == width.taps &&
         (width.taps == 3 || width.taps == 5) && width.stride <= 2 && width.dilation == 1;
}

size_t arranged_depthwise_size(const DepthwiseLayer& layer) {
  const size_t size = with_taps(takes_quads(layer), [&]<class Taps>(Taps) {
    return block_size<Taps>(tap_grid(layer.window, layer.channels));
  });
  return kByteLanes + divide_up(layer.channels, kByteLanes) * size;
}

void arrange_depthwise(const DepthwiseLayer& layer, uint8_t* arranged) {
  const Extent grid = tap_grid(layer.window, layer.channels);
  const bool has_quads = takes_quads(layer);
  with_taps(has_quads, [&]<class Taps>(Taps) {
    const size_t size = block_size<Taps>(grid);
    write(arranged, Header{size, has_quads});
    for (size_t block = 0; block * kByteLanes < layer.channels; ++block) {
      uint8_t* memory = arranged + kByteLanes + block * size;
      __builtin_memset(memory, 0, size);
      const size_t first = first_channel(block, layer.channels);
      for (size_t lane = 0; lane < smaller(kByteLanes, layer.channels - first); ++lane) {
        arrange_channel<Taps>(layer, first + lane, grid, woven_place(lane), memory);
      }
    }
  });
}

void depthwise_byte_taps(const ByteTaps& job, const uint8_t* arranged, const Rounding& rounding) {
  const auto header = read<Header>(arranged);
  with_taps(header.has_quads, [&]<class Taps>(Taps) {
    for (size_t block = 0; block * kByteLanes < job.extent.columns; ++block) {
      run_table<Taps>(job, arranged + kByteLanes + block * header.block_size,
                      first_channel(block, job.extent.columns), rounding);
    }
  });
}

void depthwise_byte_rows(const SlidingRows& job, const uint8_t* arranged, const Rounding& rounding) {
  with_taps(read<Header>(arranged).has_quads, [&]<class Taps>(Taps) {
    const bool is_dense = job.width.stride == 1;
    const auto slide = job.width.taps == 3 ? (is_dense ? slide_rows<Taps, 3, 1> : slide_rows<Taps, 3, 2>)
                                           : (is_dense ? slide_rows<Taps, 5, 1> : slide_rows<Taps, 5, 2>);
    slide(job, arranged + kByteLanes, rounding);
  });
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
