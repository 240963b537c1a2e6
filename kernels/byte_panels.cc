#include "kernels/byte_panels.h"

#include <algorithm>
#include <cstring>

namespace onnxplan::kernels {
namespace {

uint8_t flip_for(bool is_signed) { return is_signed ? 0 : 0x80; }

// Calls visit(first plain column, width, byte offset) for every panel.
void for_each_panel(const PanelShape& shape, auto visit) {
  size_t offset = 0;
  for (size_t group = 0; group < shape.groups; ++group) {
    for (size_t first = 0; first < shape.columns; first += kPanelWidth) {
      visit(group * shape.columns + first, std::min(kPanelWidth, shape.columns - first), offset);
      offset += byte_panel_size(shape.taps * shape.inputs);
    }
  }
}

// Calls visit(plain index, byte in the panel) for the weights of one panel, from some input on.
void for_each_byte_weight(const PanelShape& shape, WeightStrides strides, size_t width, size_t first_input,
                          auto visit) {
  for (size_t tap = 0; tap < shape.taps; ++tap) {
    for (size_t input = first_input; input < shape.inputs; ++input) {
      const size_t step = tap * shape.inputs + input;
      const size_t packed = (1 + step / kQuad) * kQuadBytes + step % kQuad;
      for (size_t column = 0; column < width; ++column) {
        visit(column * strides.column + input * strides.input + tap, packed + column * kQuad);
      }
    }
  }
}

using Line = uint8_t __attribute__((vector_size(kPanelWidth)));

template <class T>
T read(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Two rounds of zips take four inputs of sixteen columns to sixteen quads.
void interleave(Line (&lines)[kQuad]) {
  const auto low = [](Line a, Line b) {
    return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  };
  const auto high = [](Line a, Line b) {
    return __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  };
  const Line zipped[] = {low(lines[0], lines[2]), high(lines[0], lines[2]), low(lines[1], lines[3]),
                         high(lines[1], lines[3])};
  lines[0] = low(zipped[0], zipped[2]);
  lines[1] = high(zipped[0], zipped[2]);
  lines[2] = low(zipped[1], zipped[3]);
  lines[3] = high(zipped[1], zipped[3]);
}

// Products of two activations pack in every run, so a matrix's whole quads go quickly. Returns the inputs
// done.
size_t pack_whole_quads(const PanelShape& shape, WeightStrides strides, size_t width, const uint8_t* from,
                        uint8_t flip, uint8_t* to) {
  if (shape.taps != 1 || (strides.input != 1 && (strides.column != 1 || width != kPanelWidth))) return 0;
  for (size_t quad = 0; quad < shape.inputs / kQuad;
       ++quad, from += kQuad * strides.input, to += kQuadBytes) {
    if (strides.input == 1) {
      for (size_t column = 0; column < width; ++column) {
        const uint32_t weights = read<uint32_t>(from + column * strides.column) ^ flip * 0x01010101U;
        std::memcpy(to + column * kQuad, &weights, kQuad);
      }
    } else {
      Line lines[] = {read<Line>(from) ^ flip, read<Line>(from + strides.input) ^ flip,
                      read<Line>(from + 2 * strides.input) ^ flip,
                      read<Line>(from + 3 * strides.input) ^ flip};
      interleave(lines);
      std::memcpy(to, lines, kQuadBytes);
    }
  }
  return shape.inputs / kQuad * kQuad;
}

void add_up_columns(uint8_t* panel, size_t size) {
  using Unsigned = uint32_t __attribute__((vector_size(kPanelWidth)));
  for (size_t part = 0; part < kQuadBytes; part += sizeof(Line)) {
    // Unsigned bytes add up by masks alone, and the sums may wrap.
    Unsigned sums{};
    for (size_t offset = kQuadBytes + part; offset < size; offset += kQuadBytes) {
      const Unsigned quads = read<Unsigned>(panel + offset) ^ 0x80808080U;
      const Unsigned pairs = (quads & 0x00ff00ffU) + (quads >> 8U & 0x00ff00ffU);
      sums += (pairs & 0xffffU) + (pairs >> 16U) - 4 * 0x80U;
    }
    std::memcpy(panel + part, &sums, sizeof sums);
  }
}

WeightStrides dense_strides(const PanelShape& shape) { return {shape.inputs * shape.taps, shape.taps}; }

}  // namespace

size_t byte_panel_size(size_t depth) { return (1 + (depth + kQuad - 1) / kQuad) * kQuadBytes; }

size_t byte_panels_size(const PanelShape& shape) {
  return shape.groups * shape.panels() * byte_panel_size(shape.taps * shape.inputs);
}

void pack_byte_panels(const PanelShape& shape, bool is_signed, const void* plain, void* packed) {
  pack_byte_panels(shape, is_signed, plain, dense_strides(shape), packed);
}

void pack_byte_panels(const PanelShape& shape, bool is_signed, const void* plain, WeightStrides strides,
                      void* packed) {
  const uint8_t flip = flip_for(is_signed);
  for_each_panel(shape, [&](size_t first, size_t width, size_t offset) {
    const uint8_t* from = static_cast<const uint8_t*>(plain) + first * strides.column;
    uint8_t* panel = static_cast<uint8_t*>(packed) + offset;
    const size_t size = byte_panel_size(shape.taps * shape.inputs);
    std::memset(panel, 0, size);
    const size_t done = pack_whole_quads(shape, strides, width, from, flip, panel + kQuadBytes);
    for_each_byte_weight(shape, strides, width, done,
                         [=](size_t source, size_t target) { panel[target] = from[source] ^ flip; });
    add_up_columns(panel, size);
  });
}

void unpack_byte_panels(const PanelShape& shape, bool is_signed, const void* packed, void* plain) {
  const uint8_t flip = flip_for(is_signed);
  const WeightStrides strides = dense_strides(shape);
  for_each_panel(shape, [&](size_t first, size_t width, size_t offset) {
    uint8_t* to = static_cast<uint8_t*>(plain) + first * strides.column;
    const uint8_t* panel = static_cast<const uint8_t*>(packed) + offset;
    for_each_byte_weight(shape, strides, width, 0,
                         [=](size_t target, size_t source) { to[target] = panel[source] ^ flip; });
  });
}

}  // namespace onnxplan::kernels
