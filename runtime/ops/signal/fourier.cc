#include "runtime/ops/signal/fourier.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

Dim positive_scalar(const Operand& operand, std::string_view what) {
  require_integer(operand, what);
  const Dim value = operand.entry(0);
  require(!below(value, 1), "{} is {}, expected 1 or more", what, value);
  return value;
}

void require_parts(Dim parts) {
  require(!below(parts, 1) && !below(2, parts),
          "the last axis has length {}, expected 1 (real) or 2 (complex)", parts);
}

size_t signal_axis(int64_t axis, size_t rank) {
  const size_t normalized = normalize_axis(axis, rank);
  require(normalized + 1 < rank, "the axis is the last, which holds the real and imaginary parts");
  return normalized;
}

Dim half_spectrum(Dim length) { return floor_divide(length, 2) + 1; }

Dim default_length(const Dft& op, Dim given) { return op.inverse && op.one_sided ? (given - 1) * 2 : given; }

// Straight from the definition, in time that grows with the square of the length.
void transform(const FourierGeometry& g, const Tensor& x, const Tensor* window, const MutableTensor& y,
               Scratch& scratch) {
  struct Complex {
    double real, imaginary;
  };
  const std::span<Complex> turns = scratch.take<Complex>(g.length);
  for (size_t index = 0; index < g.length; ++index) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(index) / static_cast<double>(g.length);
    turns[index] = {std::cos(angle), g.inverse ? std::sin(angle) : -std::sin(angle)};
  }
  const std::span<Complex> samples = scratch.take<Complex>(g.input.count);
  for (size_t signal = 0; signal < g.signals(); ++signal) {
    for (size_t index = 0; index < samples.size(); ++index) {
      const size_t at = g.start(g.input, signal) + index * g.input.step;
      const double weight = g.weight(index) * (window ? window->get<double>(index) : 1);
      samples[index] = {weight * x.get<double>(at), g.input.is_complex ? weight * x.get<double>(at + 1) : 0};
    }
    for (size_t bin = 0; bin < g.output.count; ++bin) {
      Complex sum{};
      size_t phase = 0;
      for (const Complex& sample : samples) {
        sum.real += sample.real * turns[phase].real - sample.imaginary * turns[phase].imaginary;
        sum.imaginary += sample.real * turns[phase].imaginary + sample.imaginary * turns[phase].real;
        phase = (phase + bin) % g.length;
      }
      const size_t at = g.start(g.output, signal) + bin * g.output.step;
      y.set(at, sum.real);
      if (g.output.is_complex) y.set(at + 1, sum.imaginary);
    }
  }
}

}  // namespace

void Dft::attributes(Fields& field) {
  field.flag("inverse", inverse);
  field.flag("onesided", one_sided);
}

void Dft::infer(Operands in, Results out) const {
  require_float(in[0], "the input");
  require_min_rank(in[0], 2, "the input");
  Shape shape = in[0].dims();
  require_parts(shape.back());
  shape.back() = inverse && one_sided ? 1 : 2;
  out[0].shape = Shape(shape.size(), Dim::unknown());

  if (in[2].present()) require_integer(in[2], "the axis");
  Dim& size = shape[signal_axis(in[2].present() ? in[2].entry(0).number() : -2, shape.size())];
  const Dim length = in[1].present() ? positive_scalar(in[1], "the length") : default_length(*this, size);
  require(!below(length, 1), "the signal is too short to transform: it has {} values", size);
  size = one_sided && !inverse ? half_spectrum(length) : length;
  out[0].shape = shape;
}

FourierGeometry Dft::geometry(const Extents& x, const Tensor* length, const Tensor* axis) const {
  const AxisSplit split = split_at(x, signal_axis(axis ? axis->get<int64_t>(0) : -2, x.size()));
  const auto given = static_cast<size_t>(split.length);
  FourierGeometry g{.outer = static_cast<size_t>(split.outer),
                    .inner = static_cast<size_t>(split.inner / x.back()),
                    .length = static_cast<size_t>(length ? length->get<int64_t>(0)
                                                         : default_length(*this, split.length).number()),
                    .inverse = inverse};
  const auto side = [&](size_t count, size_t stored, size_t parts) {
    return FourierGeometry::Side{count, parts == 2, stored * g.inner * parts, parts, g.inner * parts};
  };
  const size_t bins = one_sided ? g.length / 2 + 1 : g.length;
  g.input = side(std::min(given, inverse ? bins : g.length), given, x.back());
  g.output = inverse ? side(g.length, g.length, one_sided ? 1 : 2) : side(bins, bins, 2);
  return g;
}

void Dft::run(Inputs in, Outputs out, Scratch& scratch) const {
  transform(geometry(in[0].extents, in.optional(1), in.optional(2)), in[0], nullptr, out[0], scratch);
}

void Stft::attributes(Fields& field) { field.flag("onesided", one_sided); }

void Stft::infer(Operands in, Results out) const {
  require_float(in[kSignal], "the signal");
  if (in[kWindow].present()) require_element(in[kWindow], in[kSignal].element(), "the window");
  out[0].shape = Shape{Dim::unknown(), Dim::unknown(), Dim::unknown(), 2};
  // PyTorch leaves the last axis out for a real signal.
  const Shape& signal = in[kSignal].dims();
  require(signal.size() == 2 || signal.size() == 3, "the signal has rank {}, expected 3", signal.size());
  if (signal.size() == 3) require_parts(signal[2]);

  Dim length = in[kLength].present() ? positive_scalar(in[kLength], "the frame length") : signal[1];
  if (in[kWindow].present()) {
    require_rank(in[kWindow], 1, "the window");
    const Dim window = in[kWindow].dims()[0];
    length =
        in[kLength].present() ? unify(length, window, "the lengths of the frame and the window") : window;
  }
  require(!below(length, 1), "the frames are empty");
  require(!below(signal[1], length), "the signal has {} samples, fewer than one frame of {}", signal[1],
          length);
  const Dim frames = floor_divide(signal[1] - length, positive_scalar(in[kStep], "the frame step")) + 1;
  out[0].shape = Shape{signal[0], frames, one_sided ? half_spectrum(length) : length, 2};
}

FourierGeometry Stft::geometry(const Extents& signal, const Tensor& step, const Extents* window,
                               const Tensor* length) const {
  const auto samples = static_cast<size_t>(signal[1]);
  const size_t parts = signal.size() == 3 ? signal[2] : 1;
  const size_t frame = window ? (*window)[0] : length ? length->get<size_t>(0) : samples;
  const size_t hop = std::min(step.get<size_t>(0), samples);
  const size_t frames = (samples - frame) / hop + 1;
  const size_t bins = one_sided ? frame / 2 + 1 : frame;
  return {.outer = static_cast<size_t>(signal[0]),
          .inner = frames,
          .length = frame,
          .input = {frame, parts == 2, samples * parts, hop * parts, parts},
          .output = {bins, true, frames * bins * 2, bins * 2, 2}};
}

void Stft::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor* window = in.optional(kWindow);
  transform(
      geometry(in[kSignal].extents, in[kStep], window ? &window->extents : nullptr, in.optional(kLength)),
      in[kSignal], window, out[0], scratch);
}

}  // namespace onnxplan::ops
