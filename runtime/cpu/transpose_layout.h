#pragma once

#include <utility>

#include "runtime/cpu/float/float_call.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {

// Any permutation is a batch of matrices, each copied or transposed. Their columns run along the input's last
// axis, and their rows along the output's last axis but for that one.
class TransposeLayout {
 public:
  TransposeLayout(const ops::Transpose& op, const Extents& input, size_t element_bytes);

  bool is_copy() const { return is_copy_; }

  // Calls move(extent, in, out) for blocks that cover two dense tensors. The extent is the input's.
  template <class In, class Out>
  void for_each_block(ThreadPool& pool, double element_cost, In in, Out out, const auto& move) const {
    const auto elements = static_cast<double>(grid_.matrices * grid_.extent.rows * grid_.extent.columns);
    for_each_range(pool, grid_.size(), elements * element_cost, [&](Range blocks, size_t /*worker*/) {
      size_t matrix = grid_.block(blocks.first).matrix;
      Index index = index_at(static_cast<int64_t>(matrix), outer_);
      for (size_t at = blocks.first; at < blocks.end(); ++at) {
        const Block block = grid_.block(at);
        if (std::exchange(matrix, block.matrix) != block.matrix) advance(index, outer_);
        const Out to{out.data + offset_of(index, out_strides_), out_pitch_};
        move(block.extent(), from(In{in.data + offset_of(index, in_strides_), in_pitch_}, block),
             is_copy_ ? from(to, block) : from(to, block.columns.first, block.rows.first));
      }
    });
  }

 private:
  struct Axis {
    size_t length = 1;
    size_t in_stride = 0;
    size_t out_stride = 0;
  };

  Axis take_axis(size_t axis);

  Extents outer_;
  Strides in_strides_;
  Strides out_strides_;
  bool is_copy_ = false;
  size_t in_pitch_ = 0;
  size_t out_pitch_ = 0;
  Grid grid_;
};

}  // namespace onnxplan::cpu
