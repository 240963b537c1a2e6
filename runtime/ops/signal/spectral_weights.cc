#include "runtime/ops/signal/spectral_weights.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace onnxplan::ops {
namespace {

constexpr std::string_view kWindowNames[] = {"HannWindow", "HammingWindow", "BlackmanWindow"};
// For each kind, the weights of 1, cos(x) and cos(2x).
constexpr double kCosineTerms[][3] = {{0.5, -0.5, 0}, {25.0 / 46, -21.0 / 46, 0}, {0.42, -0.5, 0.08}};

Dim size_in(const Operand& operand, std::string_view what) {
  require_integer(operand, what);
  const Dim size = operand.entry(0);
  require(!below(size, 0), "{} is {}, expected 0 or more", what, size);
  return size;
}

double mel_of(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double hertz_of(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

}  // namespace

void CosineWindow::attributes(Fields& field) {
  field.choice("kind", kind, kWindowNames);
  field.flag("periodic", periodic);
  field.element("element", element);
}

std::string_view CosineWindow::label() const { return kWindowNames[static_cast<size_t>(kind)]; }

void CosineWindow::infer(Operands in, Results out) const {
  out[0] = {element, Shape{Dim::unknown()}};
  out[0].shape = Shape{size_in(in[0], "the size")};
}

void CosineWindow::run(Inputs, Outputs out, Scratch&) const {
  const auto& terms = kCosineTerms[static_cast<size_t>(kind)];
  const size_t size = out[0].size();
  const auto period = static_cast<double>(periodic ? size : size - 1);
  for (size_t index = 0; index < size; ++index) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(index) / period;
    out[0].set(index, terms[0] + terms[1] * std::cos(angle) + terms[2] * std::cos(2 * angle));
  }
}

void MelWeights::attributes(Fields& field) { field.element("element", element); }

void MelWeights::infer(Operands in, Results out) const {
  out[0] = {element, Shape(2, Dim::unknown())};
  out[0].shape = Shape{floor_divide(size_in(in[kDftLength], "dft_length"), 2) + 1,
                       size_in(in[kMelBins], "num_mel_bins")};
  for (const Operand& operand : in) require(operand.size() == 1, "{} is not a scalar", operand.type());
}

void MelWeights::run(Inputs in, Outputs out, Scratch&) const {
  const int64_t rows = out[0].extents[0];
  const int64_t columns = out[0].extents[1];
  const double lowest = mel_of(in[kLowestHertz].get<double>(0));
  const double spacing =
      (mel_of(in[kHighestHertz].get<double>(0)) - lowest) / static_cast<double>(columns + 2);
  const auto corner = [&](int64_t index) {
    const double hertz = hertz_of(lowest + spacing * static_cast<double>(index));
    const double bin =
        std::floor((in[kDftLength].get<double>(0) + 1) * hertz / in[kSampleRate].get<double>(0));
    require(bin >= 0 && bin < static_cast<double>(rows),
            "the edges must lie between 0 and half the sample rate");
    return static_cast<int64_t>(bin);
  };
  std::fill_n(out[0].mutable_address(), out[0].bytes(), std::byte{0});
  for (int64_t column = 0; column < columns; ++column) {
    const int64_t peak = corner(column + 1);
    out[0].set(peak * columns + column, 1.0);
    for (const int64_t foot : {corner(column), corner(column + 2)}) {
      for (int64_t row = std::min(foot, peak) + 1; row < std::max(foot, peak); ++row) {
        out[0].set(row * columns + column,
                   static_cast<double>(row - foot) / static_cast<double>(peak - foot));
      }
    }
  }
}

}  // namespace onnxplan::ops
