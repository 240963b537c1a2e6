#pragma once

#include <cstdint>

#include "kernels/panels.h"

// The packed form of 8-bit weights, which the plan format fixes: [groups][panels] of
//
//   int32 sums[kPanelWidth]                     each column's weights, added up
//   int8 weights[quads][kPanelWidth][kQuad]     what one lane of SDOT or VNNI consumes
//
// A column's weights run through [taps][inputs] without a gap. Spare columns and the end of the last quad are
// zeros. Unsigned weights are stored less 128, so that every panel is signed. Depthwise weights are packed as
// one group with one input.
namespace onnxplan::kernels {

inline constexpr size_t kQuad = 4;
inline constexpr size_t kQuadBytes = kQuad * kPanelWidth;  // Also the size of a panel's sums.

size_t byte_panel_size(size_t depth);  // Of one panel whose columns have `depth` weights.
size_t byte_panels_size(const PanelShape& shape);

// Where the plain weights lie: element strides of a column and of an input. Taps are neighbours.
struct WeightStrides {
  size_t column = 0;
  size_t input = 0;
};

void pack_byte_panels(const PanelShape& shape, bool is_signed, const void* plain, void* packed);
void pack_byte_panels(const PanelShape& shape, bool is_signed, const void* plain, WeightStrides strides,
                      void* packed);
void unpack_byte_panels(const PanelShape& shape, bool is_signed, const void* packed, void* plain);

}  // namespace onnxplan::kernels
