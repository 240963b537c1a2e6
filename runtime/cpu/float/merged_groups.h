#pragma once

#include <optional>

#include "runtime/cpu/float/convolution.h"

namespace onnxplan::cpu {

// Groups of a convolution that fit one panel together, as one group with block-diagonal weights. The zeros
// take lanes that were idle, so the multiplications are the same, in longer sums with fewer and wider stores.
class MergedGroups {
 public:
  // Nothing unless the step is a Conv with such groups and constant weights. `conv` has its panels.
  static std::optional<MergedGroups> of(const PreparedStep& step, const Convolution& conv, CpuContext& cpu);

  // The merged form of a convolution that is ready to run. Zero times NaN or infinity would spoil the other
  // groups, so an input that holds either leaves it as it is.
  Convolution where_safe(Convolution conv, const FloatMachine& machine, Scratch& scratch) const;

 private:
  MergedGroups(size_t count, const float* panels) : count_(count), panels_(panels) {}

  size_t count_;  // Of the groups in each merged one.
  const float* panels_;
};

}  // namespace onnxplan::cpu
