#pragma once

#include <span>
#include <string_view>

#include "runtime/ops/quantization/blocks/block.h"

namespace onnxplan::ops {

// One of GGUF's layouts for quantized weights, under the name that ONNX gives it.
struct BlockFormat {
  std::string_view name;
  int elements = 0;
  int bytes = 0;
  float (*decode)(PackedBlock block, int element) = nullptr;
};

inline constexpr size_t kBlockFormatCount = 27;
std::span<const BlockFormat, kBlockFormatCount> block_formats();

}  // namespace onnxplan::ops
