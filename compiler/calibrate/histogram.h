#pragma once

#include <array>
#include <span>
#include <vector>

#include "runtime/tensor/quantization.h"

namespace onnxplan::compiler {

// It always holds 0, which padding and Relu need to be exact.
struct Range {
  float low = 0;
  float high = 0;

  void widen_to(std::span<const float> numbers);  // NaN makes it infinite.
  void widen_to(Range other) { widen_to(std::array{other.low, other.high}); }
  float span() const { return high - low; }
  bool is_zero() const { return low == 0 && high == 0; }
  // Past this come masks and overflow, beside which all real values would round to 0.
  bool is_boundless() const { return low < -1e8F || high > 1e8F; }
  Affine in_bytes() const;  // Of u8.
};

// Counts a tensor's values in fixed memory and one pass. The bins span a power of two on both sides of 0, and
// merge in pairs when that has to grow, so the order of the samples does not matter.
class Histogram {
 public:
  void add(std::span<const float> numbers);

  bool is_empty() const { return is_empty_; }
  Range extremes() const { return extremes_; }
  // The range whose clipping and rounding together leave the least squared error.
  Range least_error_range() const;

 private:
  struct End {
    float limit = 0;
    double clipping_error = 0;
  };

  void grow_to(int exponent);
  std::vector<End> ends_within(float extreme) const;

  Range extremes_;
  int exponent_ = -100;
  std::vector<uint64_t> counts_;  // Without exact zeros, which have no error.
  bool is_empty_ = true;
};

}  // namespace onnxplan::compiler
