#include "compiler/calibrate/weights.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::compiler {
namespace {

// A dead channel still has a bias, which must fit 32 bits in steps that shrink with the channel's scale.
constexpr float kLeastShareOfWidest = 0x1p-12F;
constexpr float kLeastReach = 1e-12F;

size_t channel_length(const Tensor& weights) {
  return weights.size() / static_cast<size_t>(weights.extents[0]);
}

}  // namespace

Quantization weight_quantization(const Tensor& weights) {
  const std::span<const float> numbers = weights.view<float>();
  const size_t length = channel_length(weights);
  std::vector<float> reaches;
  for (size_t first = 0; first < numbers.size(); first += length) {
    float reach = 0;
    for (const float weight : numbers.subspan(first, length)) {
      if (std::isfinite(weight)) reach = std::max(reach, std::abs(weight));
    }
    reaches.push_back(reach);
  }
  const float least = std::max(std::ranges::max(reaches) * kLeastShareOfWidest, kLeastReach);
  std::vector<Affine> channels;
  for (const float reach : reaches) channels.push_back({std::max(reach, least) / INT8_MAX, 0});
  return Quantization::per_channel(std::move(channels));
}

OwnedTensor rounding_errors(const Tensor& weights) {
  const Quantization quantization = weight_quantization(weights);
  const std::span<const float> numbers = weights.view<float>();
  const size_t length = channel_length(weights);
  OwnedTensor errors(ElementType::kF32, weights.extents);
  float* error = errors.mutable_view<float>().data();
  for (size_t first = 0; first < numbers.size(); first += length) {
    const float scale = quantization.at(first / length).scale;
    for (const float weight : numbers.subspan(first, length))
      *error++ = std::rint(weight / scale) * scale - weight;
  }
  return errors;
}

}  // namespace onnxplan::compiler
