#pragma once

#include <cstddef>

namespace onnxplan::kernels {

// Transforms go four at a time, one in each lane, so any length fills the vectors that every processor has.
inline constexpr size_t kFftLanes = 4;
using FftVector = float __attribute__((vector_size(kFftLanes * sizeof(float))));

struct ComplexLanes {
  FftVector real;
  FftVector imaginary;
};

struct Twiddle {
  float real;
  float imaginary;
};

// The forward discrete Fourier transform of one length, in O(n log n) for any. Exchanging real and imaginary
// parts before and after gives the inverse, times the length.
class Fft {
 public:
  explicit Fft(size_t length);

  size_t table_size() const;
  size_t work_size() const { return 2 * padded_; }

  void fill_table(Twiddle* table, ComplexLanes* work) const;
  // The signal stands at the start of `work`. Returns where in `work` the spectrum is.
  const ComplexLanes* run(const Twiddle* table, ComplexLanes* work) const;

 private:
  size_t length_;
  size_t padded_;  // Longer only if the length has a large prime factor.
};

}  // namespace onnxplan::kernels
