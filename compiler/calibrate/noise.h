#pragma once

#include <map>
#include <vector>

#include "runtime/tensor/tensor.h"

// Measures of how far rough float tensors are from exact ones, in memory that does not grow with their
// number. Exact values that are not finite are passed over.
namespace onnxplan::compiler {

// Sums the energy of values and of their errors.
struct Noise {
  double signal = 0;
  double noise = 0;

  // If the shapes differ, all of both is noise.
  void add(const Tensor& exact, const Tensor& rough);
  void add(const Noise& other);
  double decibels() const;  // Of signal over noise.
};

// The noise on the values that stand out most from their row's or column's mean, in either tensor. A few
// detections, or the likeliest words, weigh nothing in a sum over all elements.
class PeakNoise {
 public:
  void add(const Tensor& exact, const Tensor& rough);  // Of one shape.
  double decibels() const;

 private:
  // Counts the values that are at least about half as far from the mean as the furthest exact one.
  class Side {
   public:
    void add(double exact, double rough);
    double decibels() const;
    double furthest() const { return furthest_; }

   private:
    std::map<int, Noise> by_height_;  // The furthest is known only in the end.
    double furthest_ = 0;
  };

  Side above_;
  Side below_;
};

// The noise on each stretch of channels, where one step gives channels of unlike size side by side.
class ChannelNoise {
 public:
  struct Stretch {
    size_t first = 0;
    size_t end = 0;
    double decibels = 0;
  };

  explicit ChannelNoise(size_t axis) : axis_(axis) {}

  void add(const Tensor& exact, const Tensor& rough);  // Of one shape.
  size_t axis() const { return axis_; }
  // None unless the channels fall into a few stretches.
  std::vector<Stretch> stretches() const;

 private:
  size_t axis_;
  std::vector<Noise> channels_;
  size_t count_ = 0;  // Of each channel's values.
  bool holds_probabilities_ = true;
  bool has_fixed_size_ = true;
};

}  // namespace onnxplan::compiler
