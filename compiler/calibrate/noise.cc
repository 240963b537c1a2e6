#include "compiler/calibrate/noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace onnxplan::compiler {
namespace {

constexpr size_t kBlock = 1024;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Energies {
  double signal = 0;
  double noise = 0;
};

Energies energies_of(const Tensor& exact, const Tensor& rough) {
  Energies sums;
  std::array<float, kBlock> wanted;
  std::array<float, kBlock> got;
  for (size_t first = 0, size = exact.size(); first < size; first += kBlock) {
    const size_t count = std::min(kBlock, size - first);
    exact.read(first, std::span(wanted).first(count));
    rough.read(first, std::span(got).first(count));
    for (size_t at = 0; at < count; ++at) {
      if (!std::isfinite(wanted[at])) continue;
      const double error = double{got[at]} - wanted[at];
      sums.signal += double{wanted[at]} * wanted[at];
      sums.noise += error * error;
    }
  }
  return sums;
}

}  // namespace

void Noise::add(const Tensor& exact, const Tensor& rough) {
  const bool are_alike = exact.extents == rough.extents;
  const Energies sums = energies_of(exact, are_alike ? rough : exact);
  signal_ += sums.signal;
  noise_ += are_alike ? sums.noise : sums.signal + energies_of(rough, rough).signal;
}

double Noise::decibels() const {
  if (noise_ == 0) return kInfinity;
  return std::isnan(noise_) ? -kInfinity : 10 * std::log10(signal_ / noise_);
}

}  // namespace onnxplan::compiler
