#include "kernels/float/float_kernels.h"

#include "kernels/selection.h"

namespace onnxplan::kernels {

// entry_points.cc defines these, once for each instruction set of the build.
namespace scalar {
extern const FloatKernels kFloatKernels;
}
namespace avx2 {
extern const FloatKernels kFloatKernels;
}
namespace avx512 {
extern const FloatKernels kFloatKernels;
}
namespace neon {
extern const FloatKernels kFloatKernels;
}

const FloatKernels& float_kernels([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx2) return avx2::kFloatKernels;
  if (isa == Isa::kAvx512 || isa == Isa::kVnni) return avx512::kFloatKernels;
#elif defined(__aarch64__)
  // Every AArch64 core has NEON, so a small build does without the scalar kernels.
  if (isa != Isa::kScalar || !kKeepsEverything) return neon::kFloatKernels;
#endif
  return scalar::kFloatKernels;
}

}  // namespace onnxplan::kernels
