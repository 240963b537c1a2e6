#pragma once

#include <algorithm>
#include <array>

#include "runtime/tensor/strides.h"
#include "runtime/tensor/tensor.h"

namespace onnxplan::ops {

// Reference kernels convert this many elements at a time to a wide type on the stack.
inline constexpr size_t kBlock = 256;

// Walks an output in runs along which each of up to three broadcast inputs either advances or stands still.
class BroadcastWalk {
 public:
  static constexpr size_t kMaxInputs = 3;

  struct Run {
    size_t output = 0;
    size_t count = 0;
    std::array<size_t, kMaxInputs> inputs{};  // Each one's first element.
  };

  // The output must not be empty.
  BroadcastWalk(const Extents& output, std::initializer_list<const Extents*> inputs);

  bool advances(size_t input) const { return strides_[input].back() != 0; }

  // Visits output elements [first, last) in runs of at most `longest`.
  void for_each_run(size_t first, size_t last, size_t longest, auto&& visit) const {
    Index index = index_at(static_cast<int64_t>(first), extents_);
    for (Run run{.output = first}; run.output < last; run.output += run.count) {
      run.count = std::min({longest, last - run.output, static_cast<size_t>(extents_.back() - index.back())});
      for (size_t input = 0; input < kMaxInputs; ++input) {
        run.inputs[input] = static_cast<size_t>(offset_of(index, strides_[input]));
      }
      visit(run);
      index.back() += static_cast<int64_t>(run.count) - 1;
      advance(index, extents_);
    }
  }

  // Converts one input's part of a run into `block`.
  template <class T>
  void read(const Run& run, size_t input, const Tensor& tensor, T* block) const {
    if (advances(input)) {
      tensor.read(run.inputs[input], std::span(block, run.count));
    } else {
      std::fill_n(block, run.count, tensor.get<T>(run.inputs[input]));
    }
  }

 private:
  Extents extents_;
  std::array<Strides, kMaxInputs> strides_;
};

}  // namespace onnxplan::ops
