#pragma once

#include <optional>

#include "runtime/cpu/float/direct.h"
#include "runtime/cpu/float/pooling.h"

namespace onnxplan::cpu {

// A filter of each channel, which is a depthwise convolution or a pooling, and the convolutions around it.
// Where one of those is missing, the filter reads `in` or writes `out`.
struct BandChain {
  std::optional<Convolution> producer;
  std::optional<DirectConvolution> direct;  // The producer, where it runs that way.
  std::optional<Convolution> depthwise;
  const Pooling* pooling = nullptr;
  std::optional<Convolution> consumer;  // Pointwise.
  Source in;
  Destination out;

  const kernels::Window& window() const { return depthwise ? depthwise->window : pooling->window; }
  size_t batch() const { return depthwise ? depthwise->batch : pooling->batch; }
  size_t channels() const { return depthwise ? depthwise->groups : pooling->channels; }
};

// Each worker walks down its share of the output a band of rows at a time, so the images between the steps
// only ever exist in its cache. The sums are those of the separate steps, bit for bit.
void run_in_bands(const BandChain& chain, double cost, const FloatMachine& machine, Scratch& scratch);

}  // namespace onnxplan::cpu
