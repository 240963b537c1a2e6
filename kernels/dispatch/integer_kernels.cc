#include "kernels/integer/integer_kernels.h"

#include "kernels/selection.h"

namespace onnxplan::kernels {

// entry_points.cc defines these, once for each instruction set of the build.
namespace scalar {
extern const IntegerKernels kIntegerKernels;
}
namespace avx2 {
extern const IntegerKernels kIntegerKernels;
}
namespace vnni {
extern const IntegerKernels kIntegerKernels;
}
namespace neon {
extern const IntegerKernels kIntegerKernels;
}
namespace dot {
extern const IntegerKernels kIntegerKernels;
}
namespace i8mm {
extern const IntegerKernels kIntegerKernels;
}

const IntegerKernels& integer_kernels([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx2 || isa == Isa::kAvx512) return avx2::kIntegerKernels;
  if (isa == Isa::kVnni) return vnni::kIntegerKernels;
#elif defined(__aarch64__)
  if (isa == Isa::kDot) return dot::kIntegerKernels;
  if (isa == Isa::kI8mm) return i8mm::kIntegerKernels;
  if (isa == Isa::kNeon || !kKeepsEverything) return neon::kIntegerKernels;
#endif
  return scalar::kIntegerKernels;
}

}  // namespace onnxplan::kernels
