#pragma once

#include <cstdint>

namespace onnxplan::kernels {

// The instruction sets that kernels are built for. Within a processor family each includes those before it.
enum class Isa : uint8_t { kScalar, kAvx2, kAvx512, kVnni, kNeon, kDot, kI8mm };

}  // namespace onnxplan::kernels
