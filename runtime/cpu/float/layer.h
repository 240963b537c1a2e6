#pragma once

#include <optional>

#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {

// A step with weights: a Conv, a ConvTranspose or a Linear.
class Layer {
 public:
  // Nothing for any other step, or one that the fp32 kernels do not serve.
  static std::optional<Layer> of(const PreparedStep& step, const CpuContext& cpu);
  // The layer at `index`, if it is a channels-last Conv, and the only reader of any step just before it.
  static std::optional<Layer> in_chain(std::span<const PreparedStep> steps, size_t index,
                                       const CpuContext& cpu);

  const Convolution& shape() const { return shape_; }
  ops::Layout layout() const { return layout_; }
  const PreparedValue* residual() const;
  double operations() const;

  // Finds the packed form of constant weights. Call it once, when the layer is sure to be used.
  void prepare(CpuContext& cpu);
  // The shape with this run's weights and bias. Weights that are not constant are packed now.
  Convolution with_weights(Scratch& scratch) const;

  // Images may have any pitch if they are channels-last. Weights and biases are dense.
  bool accepts_pitch(const PreparedValue& value) const;
  // The output may replace a residual that the layer reads as nothing else.
  bool may_overwrite(const PreparedValue& input) const;

 private:
  explicit Layer(const PreparedStep& step) : step_(&step) {}
  Packing packing() const;

  const PreparedStep* step_;
  Convolution shape_;
  ops::Layout layout_ = ops::Layout::kChannelsLast;
};

}  // namespace onnxplan::cpu
