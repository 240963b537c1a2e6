// Stockham's self-sorting FFT. A length with a large prime factor becomes a convolution of a power of two,
// by Bluestein's method. The table holds the roots of unity, and then for that case the chirp and the
// spectrum of its conjugate.

#include "kernels/fourier/fft.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace onnxplan::kernels {
namespace {

// A pass costs its radix for each number, and beyond this one the convolution is cheaper.
constexpr size_t kLargestRadix = 61;

ComplexLanes operator+(ComplexLanes a, ComplexLanes b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
ComplexLanes operator-(ComplexLanes a, ComplexLanes b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
ComplexLanes operator*(ComplexLanes a, Twiddle b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}
ComplexLanes conjugate(ComplexLanes a) { return {a.real, -a.imaginary}; }

Twiddle clockwise(size_t part, size_t whole) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole);
  return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

// 0 if no factor is small enough.
size_t radix_for(size_t length) {
  if (length % 4 == 0) return 4;
  for (size_t radix = 2; radix <= kLargestRadix; ++radix) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

bool has_only_small_factors(size_t length) {
  while (radix_for(length) != 0) length /= radix_for(length);
  return length == 1;
}

// Cuts each of `stride` interleaved transforms into `radix` shorter ones, of `rest` numbers each.
struct Pass {
  size_t radix;
  size_t stride;
  size_t rest;
  const Twiddle* roots;

  void of_four(const ComplexLanes* in, ComplexLanes* out) const {
    const size_t gap = stride * rest;
    for (size_t turn = 0; turn < gap; turn += stride, out += 3 * stride) {
      for (size_t index = 0; index < stride; ++index, ++in, ++out) {
        const ComplexLanes even_sum = in[0] + in[2 * gap];
        const ComplexLanes even_difference = in[0] - in[2 * gap];
        const ComplexLanes odd_sum = in[gap] + in[3 * gap];
        const ComplexLanes odd_difference = in[gap] - in[3 * gap];
        const ComplexLanes quarter_turned{odd_difference.imaginary, -odd_difference.real};
        out[0] = even_sum + odd_sum;
        out[stride] = (even_difference + quarter_turned) * roots[turn];
        out[2 * stride] = (even_sum - odd_sum) * roots[2 * turn];
        out[3 * stride] = (even_difference - quarter_turned) * roots[3 * turn];
      }
    }
  }

  void of_any(const ComplexLanes* in, ComplexLanes* out) const {
    const size_t gap = stride * rest;
    for (size_t turn = 0; turn < gap; turn += stride, out += (radix - 1) * stride) {
      for (size_t index = 0; index < stride; ++index, ++in, ++out) {
        for (size_t bin = 0; bin < radix; ++bin) {
          ComplexLanes sum = in[0];
          for (size_t term = 1, phase = bin; term < radix; ++term) {
            sum = sum + in[term * gap] * roots[phase * gap];
            phase = phase + bin < radix ? phase + bin : phase + bin - radix;
          }
          out[bin * stride] = sum * roots[bin * turn];
        }
      }
    }
  }
};

// Passes alternate between the two areas. Returns the one that holds the result.
ComplexLanes* transform(size_t length, const Twiddle* roots, ComplexLanes* signal, ComplexLanes* spare) {
  for (size_t stride = 1; stride < length; std::swap(signal, spare)) {
    const size_t radix = radix_for(length / stride);
    const Pass pass{radix, stride, length / stride / radix, roots};
    radix == 4 ? pass.of_four(signal, spare) : pass.of_any(signal, spare);
    stride *= radix;
  }
  return signal;
}

}  // namespace

Fft::Fft(size_t length)
    : length_(length), padded_(has_only_small_factors(length) ? length : std::bit_ceil(2 * length - 1)) {}

size_t Fft::table_size() const { return padded_ == length_ ? length_ : 2 * padded_ + length_; }

void Fft::fill_table(Twiddle* table, ComplexLanes* work) const {
  for (size_t index = 0; index < padded_; ++index) table[index] = clockwise(index, padded_);
  if (padded_ == length_) return;

  Twiddle* chirp = table + padded_;
  std::fill_n(work, padded_, ComplexLanes{});
  for (size_t index = 0; index < length_; ++index) {
    chirp[index] = clockwise(index * index % (2 * length_), 2 * length_);
    work[index] = work[(padded_ - index) % padded_] = {FftVector{chirp[index].real},
                                                       FftVector{-chirp[index].imaginary}};
  }
  const ComplexLanes* spectrum = transform(padded_, table, work, work + padded_);
  const float scale = 1 / static_cast<float>(padded_);
  for (size_t index = 0; index < padded_; ++index) {
    chirp[length_ + index] = {spectrum[index].real[0] * scale, spectrum[index].imaginary[0] * scale};
  }
}

const ComplexLanes* Fft::run(const Twiddle* table, ComplexLanes* work) const {
  if (padded_ == length_) return transform(length_, table, work, work + length_);

  const Twiddle* chirp = table + padded_;
  const Twiddle* filter = chirp + length_;
  for (size_t index = 0; index < length_; ++index) work[index] = work[index] * chirp[index];
  std::fill(work + length_, work + padded_, ComplexLanes{});
  const ComplexLanes* spectrum = transform(padded_, table, work, work + padded_);
  for (size_t index = 0; index < padded_; ++index) work[index] = conjugate(spectrum[index] * filter[index]);
  const ComplexLanes* filtered = transform(padded_, table, work, work + padded_);
  for (size_t index = 0; index < length_; ++index) work[index] = conjugate(filtered[index]) * chirp[index];
  return work;
}

}  // namespace onnxplan::kernels
