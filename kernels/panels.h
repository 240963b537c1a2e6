#pragma once

#include <cstddef>

namespace onnxplan::kernels {

// Output channels in one panel of packed weights. The plan format fixes it.
inline constexpr size_t kPanelWidth = 16;

// Weights [groups * columns, inputs, taps], packed as [groups][panels][taps][inputs][kPanelWidth] with zeros
// in the last panel's spare columns. Depthwise weights are packed as one group with one input.
struct PanelShape {
  size_t groups = 1;
  size_t columns = 0;
  size_t inputs = 0;
  size_t taps = 1;

  constexpr size_t panels() const { return (columns + kPanelWidth - 1) / kPanelWidth; }
  constexpr size_t panel_elements() const { return taps * inputs * kPanelWidth; }
  constexpr size_t elements() const { return groups * panels() * panel_elements(); }
};

// Both move elements of `element_bytes` each, whatever they mean.
void pack_panels(const PanelShape& shape, size_t element_bytes, const void* plain, void* packed);
void unpack_panels(const PanelShape& shape, size_t element_bytes, const void* packed, void* plain);

}  // namespace onnxplan::kernels
