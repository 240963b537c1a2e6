#pragma once

#include "runtime/tensor/tensor.h"

namespace onnxplan::compiler {

// Sums the energy of float tensors and of their errors.
class Noise {
 public:
  // Exact values that are not finite are passed over. If the shapes differ, all of both is noise.
  void add(const Tensor& exact, const Tensor& rough);
  double decibels() const;  // Of signal over noise.

 private:
  double signal_ = 0;
  double noise_ = 0;
};

}  // namespace onnxplan::compiler
