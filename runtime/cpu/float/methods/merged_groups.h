#pragma once

#include "runtime/cpu/layers/layer.h"

namespace onnxplan::cpu {

// Groups of a convolution that fit one panel together, as one group with block-diagonal weights. The zeros
// take lanes that were idle, so the multiplications are the same, in longer sums with fewer and wider stores.
struct MergedGroups {
  // Nothing unless the layer has such groups. `panels` are its constant weights, or null.
  static std::optional<MergedGroups> of(const Layer& layer, const float* panels, CpuContext& cpu);

  // Zero times NaN or infinity would spoil the other groups, so an input that holds either is not for this
  // form.
  bool is_safe_for(Source in, CpuContext& cpu, Scratch& scratch) const;

  Layer layer;
  const float* panels;
};

}  // namespace onnxplan::cpu
