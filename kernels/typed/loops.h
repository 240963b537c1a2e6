#pragma once

// Element-wise loops on integers, masks and halves. Memory limits their speed, so one build with the
// processor family's baseline vectors serves every instruction set.

#include <cstddef>
#include <cstdint>

#include "kernels/binary_function.h"

namespace onnxplan::kernels {

enum class LoopType : uint8_t { kBool, kU8, kI32, kI64, kF16, kF32 };

struct LoopInput {
  const void* data = nullptr;
  bool advances = true;  // Otherwise its first element repeats.
};

// `inputs` has one entry for each operand. The output may be an input that advances and is as wide.
using Loop = void (*)(size_t count, const LoopInput* inputs, void* out);

// Each is null if there is no such loop.
Loop binary_loop(BinaryFunction function, LoopType type);
Loop cast_loop(LoopType from, LoopType to);
Loop not_loop();
Loop where_loop(size_t element_bytes);

}  // namespace onnxplan::kernels
