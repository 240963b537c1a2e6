#pragma once

#include "kernels/simd/vector.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {

// While one lives, this thread's arithmetic takes denormals for zero. Many x86 cores spend over a hundred
// cycles on each product with one, and in a sum of products they are far below the rounding anyway. Arm's
// cores keep their speed, so there it does nothing.
class DenormalsAsZero {
 public:
#if defined(__x86_64__)
  DenormalsAsZero() : mode_(__builtin_ia32_stmxcsr()) { __builtin_ia32_ldmxcsr(mode_ | kInputsAndResults); }
  ~DenormalsAsZero() { __builtin_ia32_ldmxcsr(mode_); }
  DenormalsAsZero(const DenormalsAsZero&) = delete;
  DenormalsAsZero& operator=(const DenormalsAsZero&) = delete;

 private:
  static constexpr unsigned kInputsAndResults = 0x8040;  // MXCSR's DAZ and FTZ.
  unsigned mode_;
#endif
};

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
