#pragma once

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {

// Any permutation is a batch of matrices, each copied or transposed. Their columns run along the input's last
// axis, and their rows along the output's last axis but for that one.
class Transposition {
 public:
  // Elements have 1, 2 or 4 bytes, and `cpu` has the kernels for that width.
  Transposition(const Permutation& perm, const Extents& input, size_t width);

  // Both tensors are dense.
  void run(CpuContext& cpu, std::byte* in, std::byte* out) const;

 private:
  struct Axis {
    size_t length = 1;
    size_t in_stride = 0;
    size_t out_stride = 0;
  };
  Axis take_axis(size_t axis);
  template <class In, class Out>
  void for_each_block(ThreadPool& pool, Rows in, Rows out, const auto& move) const;

  size_t width_;
  Extents outer_;
  Strides in_strides_;
  Strides out_strides_;
  bool is_copy_ = false;
  size_t in_pitch_ = 0;
  size_t out_pitch_ = 0;
  Grid grid_;
};

}  // namespace onnxplan::cpu
