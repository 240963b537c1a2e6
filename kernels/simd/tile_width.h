#pragma once

#include "kernels/panels.h"
#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

// Across a full tile of an fp32 product.
inline constexpr size_t kTileVectors = kRegisters == 32 ? 4 : kPanelWidth / kLanes;
inline constexpr size_t kTileColumns = kTileVectors * kLanes;

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
