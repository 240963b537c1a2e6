#include "kernels/integer/entry_points.h"
#include "kernels/integer/simd/rounder.h"
#include "kernels/integer/tiles/words.h"
#include "kernels/integer/winograd/transforms.h"
#include "kernels/window/tiles.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

using namespace exact;

constexpr size_t kTileSide = ByteWinograd::kTileSide;
constexpr size_t kPoints = ByteWinograd::kPoints;

// Inputs go in chunks, for which one panel's weights are transformed at a time.
constexpr size_t kChunk = 64;
constexpr size_t kCacheLine = 64;

// Each point has a cache line to spare, or all would share a cache set.
struct Memory {
  static constexpr size_t kWeightPoint = kChunk / kQuad * kQuadVectors + kCacheLine / sizeof(Words);

  Memory(size_t tiles, size_t channels)
      : input_point(tiles * kChunk + kCacheLine / sizeof(int16_t)),
        sum_point((tiles | 1U) * kPanelVectors),
        sums_offset(kPoints * kWeightPoint * sizeof(Words)),
        inputs_offset(sums_offset + kPoints * sum_point * sizeof(Ints)),
        size(inputs_offset + divide_up(channels, kChunk) * kPoints * input_point * sizeof(int16_t)) {}

  Words* weights() const { return reinterpret_cast<Words*>(data); }           // [points][quads][kQuadVectors]
  Ints* sums() const { return reinterpret_cast<Ints*>(data + sums_offset); }  // [points][tiles][vectors]
  int16_t* inputs(size_t channel) const {  // [chunks][points][tiles][kChunk]
    return reinterpret_cast<int16_t*>(data + inputs_offset) + channel / kChunk * kPoints * input_point +
           channel % kChunk;
  }

  size_t input_point;
  size_t sum_point;
  size_t sums_offset;
  size_t inputs_offset;
  size_t size;
  uint8_t* data = nullptr;
};

void transform_channels(const uint8_t* const (&pixels)[kPoints], size_t channel, Bytes flip, int16_t* to,
                        size_t point_pitch) {
  UnsignedWords across[kSide][kSide];
  UnsignedWords line[kSide];
  for (size_t i = 0; i < kSide; ++i) {
    ONNXPLAN_UNROLL
    for (size_t j = 0; j < kSide; ++j)
      line[j] = as<UnsignedWords>(widen_inputs(pixels[i * kSide + j] + channel, flip));
    transform_input(line, across[i]);
  }
  for (size_t j = 0; j < kSide; ++j) {
    UnsignedWords points[kSide];
    ONNXPLAN_UNROLL
    for (size_t i = 0; i < kSide; ++i) line[i] = across[i][j];
    transform_input(line, points);
    ONNXPLAN_UNROLL
    for (size_t i = 0; i < kSide; ++i) write(to + (i * kSide + j) * point_pitch, points[i]);
  }
}

void transform_input_tile(const ByteWinograd& job, const Memory& memory, size_t tile, TileCorner corner) {
  const uint8_t* pixels[kPoints];
  find_tile_inputs(job, corner, job.product.in, job.padding, pixels);
  const auto transform = [&](size_t from, size_t channel) {
    transform_channels(pixels, from, splat_byte(job.flip), memory.inputs(channel) + tile * kChunk,
                       memory.input_point);
  };
  size_t channel = 0;
  for (; channel + kWordLanes <= job.inputs; channel += kWordLanes) transform(channel, channel);
  if (channel == job.inputs) return;

  Bytes tails[kPoints];
  for (size_t point = 0; point < kPoints; ++point) {
    tails[point] = load(pixels[point] + channel, first_bytes(job.inputs - channel));
    pixels[point] = reinterpret_cast<const uint8_t*>(&tails[point]);
  }
  transform(0, channel);
}

template <size_t Index = 0>
ONNXPLAN_INLINE inline void transform_weight_quad(const uint8_t* quad, size_t tap_pitch,
                                                  const UnsignedWords* shifts, Words* to) {
  UnsignedWords down[3][kSide];
  ONNXPLAN_UNROLL
  for (size_t x = 0; x < 3; ++x) {
    UnsignedWords line[3];
    ONNXPLAN_UNROLL
    for (size_t y = 0; y < 3; ++y)
      line[y] = as<UnsignedWords>(widen_weights(quad + (3 * y + x) * tap_pitch, Index)) + shifts[Index];
    transform_weights(line, down[x]);
  }
  ONNXPLAN_UNROLL
  for (size_t i = 0; i < kSide; ++i) {
    UnsignedWords points[kSide];
    transform_weights({down[0][i], down[1][i], down[2][i]}, points);
    ONNXPLAN_UNROLL
    for (size_t j = 0; j < kSide; ++j)
      to[(i * kSide + j) * Memory::kWeightPoint + Index] = as<Words>(points[j]);
  }
  if constexpr (Index + 1 < kQuadVectors)
    transform_weight_quad<Index + 1>(opaque(quad), tap_pitch, shifts, to);
}

// `zero_points` are negated, one for each column.
[[gnu::noinline]] void transform_weight_chunk(const uint8_t* quad, size_t quads, size_t tap_pitch,
                                              const int32_t* zero_points, Words* to) {
  UnsignedWords shifts[kQuadVectors];
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < kQuadVectors; ++index)
    shifts[index] = as<UnsignedWords>(widen_columns(zero_points, index));
  for (; quads != 0; --quads, quad += kQuadBytes, to += kQuadVectors)
    transform_weight_quad(quad, tap_pitch, shifts, to);
}

// Some tiles times one chunk of one panel, at one point.
struct PointProduct {
  const int16_t* inputs;
  const Words* weights;
  Ints* sums;
  size_t quads;
  bool is_first;
};

template <size_t Rows>
ONNXPLAN_INLINE inline void multiply_rows(PointProduct& at) {
  Ints sums[Rows][kPanelVectors] = {};
  if (!at.is_first) {
    ONNXPLAN_UNROLL
    for (size_t index = 0; index < Rows * kPanelVectors; ++index)
      sums[index / kPanelVectors][index % kPanelVectors] = at.sums[index];
  }
  const Words* weights = at.weights;
  const int16_t* in = at.inputs;
  do {
    add_word_quad(sums, in, kChunk, [&](size_t index) ONNXPLAN_INLINE { return weights[index]; });
    in = opaque(in + kQuad);
    weights = opaque(weights + kQuadVectors);
  } while (in != at.inputs + at.quads * kQuad);
  ONNXPLAN_UNROLL
  for (size_t index = 0; index < Rows * kPanelVectors; ++index)
    at.sums[index] = sums[index / kPanelVectors][index % kPanelVectors];
  at.inputs += Rows * kChunk;
  at.sums += Rows * kPanelVectors;
}

template <size_t Rows = kMostWordRows>
ONNXPLAN_INLINE inline void multiply_tiles(PointProduct& at, size_t tiles) {
  // A tile of one row waits for its loads, so none is left over for it.
  for (; tiles >= Rows && (Rows <= 2 || tiles != Rows + 1); tiles -= Rows) multiply_rows<Rows>(at);
  if constexpr (Rows > 1) multiply_tiles<Rows - 1>(at, tiles);
}

// Meanwhile it fetches the weights that lie `ahead`, in nine runs that are `tap_pitch` apart.
[[gnu::noinline]] void multiply_chunk(const Memory& memory, size_t tiles, size_t channel, size_t quads,
                                      const uint8_t* ahead, size_t tap_pitch) {
  constexpr size_t kPointsForTap = kPoints / 9;
  constexpr size_t kPointBytes = kChunk * kPanelWidth / kPointsForTap;
  for (size_t point = 0; point < kPoints; ++point) {
    const uintptr_t run = reinterpret_cast<uintptr_t>(ahead) + point / kPointsForTap * tap_pitch +
                          point % kPointsForTap * kPointBytes;
    ONNXPLAN_UNROLL
    for (size_t line = 0; line < kPointBytes; line += kCacheLine)
      __builtin_prefetch(reinterpret_cast<const void*>(run + line), 0, 2);
    PointProduct at{memory.inputs(channel) + point * memory.input_point,
                    memory.weights() + point * Memory::kWeightPoint, memory.sums() + point * memory.sum_point,
                    quads, channel == 0};
    multiply_tiles(at, tiles);
  }
}

using TileResults = Vector[kTileSide * kTileSide * kPanelVectors];

// Gives one panel's scaled sums for each pixel of a tile.
void transform_output_tile(const Ints* sums, size_t point_pitch, const int32_t* offsets, const float* scales,
                           TileResults& results) {
  for (size_t vector = 0; vector < kPanelVectors; ++vector) {
    Bits across[kSide][kTileSide];
    Bits line[kSide];
    const Ints* from = sums + vector;
    for (size_t i = 0; i < kSide; ++i) {
      ONNXPLAN_UNROLL
      for (size_t j = 0; j < kSide; ++j, from += point_pitch)
        line[j] = as<Bits>(*from) * kReciprocals.at[i * kSide + j];
      transform_output(line, across[i]);
    }
    const auto offset = read<Ints>(offsets + vector * kLanes);
    const Vector scale = load(scales + vector * kLanes);
    for (size_t x = 0; x < kTileSide; ++x) {
      Bits pixels[kTileSide];
      ONNXPLAN_UNROLL
      for (size_t i = 0; i < kSide; ++i) line[i] = across[i][x];
      transform_output(line, pixels);
      ONNXPLAN_UNROLL
      for (size_t y = 0; y < kTileSide; ++y) {
        results[(y * kTileSide + x) * kPanelVectors + vector] =
            to_floats(add(as<Ints>(pixels[y]) >> kSurplusBits, offset)) * scale;
      }
    }
  }
}

void store_tile(const ByteWinograd& job, TileCorner corner, size_t column, const TileResults& results,
                const Rounder& round_to_bytes) {
  const size_t rows = smaller(kTileSide, job.height.output - corner.y);
  const size_t width = smaller(kTileSide, job.width.output - corner.x);
  const size_t columns = smaller(kPanelWidth, job.product.extent.columns - column);
  const size_t pitch = job.product.out.pitch;
  const size_t line_pitch = job.width.output * pitch;
  uint8_t* line = job.product.out.data + (corner.image * job.height.output + corner.y) * line_pitch +
                  corner.x * pitch + column;
  for (size_t y = 0; y < rows; ++y, line += line_pitch) {
    uint8_t bytes[kTileSide * kPanelWidth + kByteLanes];
    ONNXPLAN_UNROLL
    for (size_t first = 0; first < kTileSide * kPanelVectors; first += kParts) {
      const Vector* parts = results + y * kTileSide * kPanelVectors + first;
      write(bytes + first * kLanes, in_order(round_to_bytes({{parts[0], parts[1], parts[2], parts[3]}})));
    }
    for (size_t x = 0; x < width; ++x) {
      if (columns == kPanelWidth) {
        __builtin_memcpy(line + x * pitch, bytes + x * kPanelWidth, kPanelWidth);
      } else {
        copy_part(bytes + x * kPanelWidth, line + x * pitch, columns);
      }
    }
  }
}

}  // namespace

size_t byte_winograd_scratch(size_t tiles, size_t inputs) { return Memory(tiles, inputs).size; }

void byte_winograd(const ByteWinograd& job) {
  const ByteProduct& product = job.product;
  const size_t tiles = product.extent.rows;
  Memory memory(tiles, job.inputs);
  memory.data = product.scratch;
  for_each_tile(job, tiles,
                [&](size_t tile, TileCorner corner) { transform_input_tile(job, memory, tile, corner); });

  const Rounder round_to_bytes(product.rounding);
  const size_t tap_pitch = job.inputs * kPanelWidth;
  const size_t panel_size = byte_panel_size(product.depth);
  for (size_t column = 0; column < product.extent.columns; column += kPanelWidth) {
    const uint8_t* panel = product.panels + column / kPanelWidth * panel_size;
    for (size_t channel = 0; channel < job.inputs; channel += kChunk) {
      const size_t quads = smaller(kChunk, job.inputs - channel) / kQuad;
      const uint8_t* weights = panel + kQuadBytes + channel * kPanelWidth;
      transform_weight_chunk(weights, quads, tap_pitch, product.row_factors + column, memory.weights());
      const bool is_last = channel + kChunk >= job.inputs;
      multiply_chunk(memory, tiles, channel, quads,
                     is_last ? panel + panel_size : weights + quads * kQuadBytes, tap_pitch);
    }
    for_each_tile(job, tiles, [&](size_t tile, TileCorner corner) {
      TileResults results;
      transform_output_tile(memory.sums() + tile * kPanelVectors, memory.sum_point, product.offsets + column,
                            product.scales + column, results);
      store_tile(job, corner, column, results, round_to_bytes);
    });
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
