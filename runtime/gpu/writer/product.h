#pragma once

#include "runtime/gpu/launches.h"

namespace onnxplan::gpu {

// Writes the macros of kernels/gpu/products.cc. The caller describes each side once, and then the finish.
class Product {
 public:
  struct Sizes {
    Size matrices;
    Size rows;
    Size columns;
    Size depth;
  };
  // A matrix in the buffer "left" or "right". `start` is an expression in `matrix`.
  struct Strided {
    std::string start;
    Size line_stride;  // From one row of the left side, or column of the right, to the next.
    Size depth_stride;
    bool is_aligned = false;  // The start and the longer stride are multiples of four floats.
  };

  // `kind` names the kernel, and with the sizes and `detail` the tuner's problem.
  Product(Launches& launches, std::string_view kind, const Sizes& sizes, std::string_view detail = "");

  Kernel& kernel() const { return *kernel_; }

  void left(const Strided& side);
  // For a caller that has defined ORIGIN(row), LEFT_HAS(origin, k) and LEFT_AT(origin, k).
  void gathered_left(bool in_quads);
  void right(const Strided& side);
  // [matrices * columns, inputs, taps...], where a depth is a tap and then an input.
  void right_weights(const PreparedValue& weights);

  // For a caller that has defined TAIL. Each matrix lies that many rows and columns on from the one before.
  void finish(int64_t tail_width, const Size& row_step, const Size& column_step);

 private:
  void gathered_right(std::string address);
  std::string within_depth(std::string_view k) const;

  Sizes sizes_;
  Kernel* kernel_ = nullptr;
  int64_t depth_step_ = 4;  // Depths are read up to the next multiple of this.
};

}  // namespace onnxplan::gpu
