#pragma once

#include "runtime/ops/op.h"

// In these operators the last axis has length 1 for real numbers, or 2 for real and imaginary parts.
namespace onnxplan::ops {

// A grid of signals that each go through one transform.
struct FourierGeometry {
  // Where the numbers of one side lie, in elements.
  struct Side {
    size_t count = 0;  // Of a signal. An input is zero past it, and an output is cut there.
    bool is_complex = false;
    size_t outer_step = 0;
    size_t inner_step = 0;
    size_t step = 0;
  };

  size_t outer = 0;
  size_t inner = 0;
  size_t length = 0;
  bool inverse = false;
  Side input;
  Side output;

  size_t signals() const { return outer * inner; }
  size_t start(const Side& side, size_t signal) const {
    return signal / inner * side.outer_step + signal % inner * side.inner_step;
  }
  // What an input is multiplied by. In half a spectrum, most bins also stand for their mirror image.
  double weight(size_t index) const {
    if (!inverse) return 1;
    const bool is_mirrored = !output.is_complex && index != 0 && 2 * index != length;
    return (is_mirrored ? 2 : 1) / static_cast<double>(length);
  }
};

// Inputs: x, and optionally the length and the axis (-2 by default).
// A one-sided transform gives half the spectrum, and its inverse makes a real signal from that half.
struct Dft {
  static constexpr Signature kSignature{.name = "DFT", .max_inputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  bool inverse = false;
  bool one_sided = false;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  // Reads only x's extents. The others are null if they are left out.
  FourierGeometry geometry(const Extents& x, const Tensor* length, const Tensor* axis) const;
};

// [batch, samples, parts] becomes [batch, frames, bins, 2]. Without a window or a length, there is one frame.
struct Stft {
  enum Input : uint8_t { kSignal, kStep, kWindow, kLength };

  static constexpr Signature kSignature{.name = "STFT", .required_inputs = 2, .max_inputs = 4};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  bool one_sided = true;

  void attributes(Fields& field);
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  FourierGeometry geometry(const Extents& signal, const Tensor& step, const Extents* window,
                           const Tensor* length) const;
};

}  // namespace onnxplan::ops
