#pragma once

#include "runtime/cpu/integer/column_terms.h"

namespace onnxplan::cpu {

// A convolution as products, one for each group. The patches under a few windows at a time are staged in
// cache as plain rows, which is also where bytes change their signedness. A matrix is a row of pixels.
class WindowedProduct {
 public:
  WindowedProduct(const kernels::Window& window, size_t batch, const ColumnTerms& terms, const ByteInput& in,
                  ByteDestination out, const kernels::IntegerKernels& kernels);

  void run(ThreadPool& pool, Scratch& scratch) const;

  // For callers that divide the work themselves. A block's matrix is its group.
  size_t staging_bytes() const;
  void run_block(const Block& block, uint8_t* staging) const;

 private:
  size_t scratch_offset() const;
  ByteSource stage(const Block& block, uint8_t* staging) const;

  const kernels::Window& window_;
  const ColumnTerms& terms_;
  const kernels::IntegerKernels& kernels_;
  ByteInput in_;
  ByteDestination out_;
  size_t pixels_;
  size_t depth_;
  size_t staged_pitch_;
  size_t staged_rows_;
};

}  // namespace onnxplan::cpu
