#include "kernels/integer/byte_panels.h"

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

// Calls visit(column, plain index, byte in the panel) for every weight of one panel.
void for_each_weight(const PanelShape& shape, WeightStrides strides, size_t width, auto visit) {
  for (size_t tap = 0; tap < shape.taps; ++tap) {
    for (size_t input = 0; input < shape.inputs; ++input) {
      const size_t step = tap * shape.inputs + input;
      const size_t packed = (1 + step / kQuad) * kQuadBytes + step % kQuad;
      for (size_t column = 0; column < width; ++column) {
        visit(column, column * strides.column + input * strides.input + tap, packed + column * kQuad);
      }
    }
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
    int8_t* panel = static_cast<int8_t*>(packed) + offset;
    std::memset(panel, 0, byte_panel_size(shape.taps * shape.inputs));
    uint32_t sums[kPanelWidth] = {};
    for_each_weight(shape, strides, width, [&](size_t column, size_t source, size_t target) {
      const auto weight = static_cast<int8_t>(from[source] ^ flip);
      panel[target] = weight;
      sums[column] += static_cast<uint32_t>(weight);
    });
    std::memcpy(panel, sums, sizeof(sums));
  });
}

void unpack_byte_panels(const PanelShape& shape, bool is_signed, const void* packed, void* plain) {
  const uint8_t flip = flip_for(is_signed);
  const WeightStrides strides = dense_strides(shape);
  for_each_panel(shape, [&](size_t first, size_t width, size_t offset) {
    uint8_t* to = static_cast<uint8_t*>(plain) + first * strides.column;
    const uint8_t* panel = static_cast<const uint8_t*>(packed) + offset;
    for_each_weight(shape, strides, width, [=](size_t /*column*/, size_t target, size_t source) {
      to[target] = panel[source] ^ flip;
    });
  });
}

}  // namespace onnxplan::kernels
