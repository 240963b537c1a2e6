#include "runtime/tensor/quantization.h"

#include <algorithm>
#include <cmath>

#include "runtime/base/text.h"

namespace onnxplan {

Quantization Quantization::per_channel(std::vector<Affine> channels) {
  if (channels.empty()) return {};
  if (std::count(channels.begin(), channels.end(), channels[0]) == std::ssize(channels)) return channels[0];
  Quantization result;
  result.channels_ = std::make_shared<const std::vector<Affine>>(std::move(channels));
  return result;
}

bool operator==(const Quantization& a, const Quantization& b) {
  if (a.channels_ == b.channels_) return a.whole_ == b.whole_;
  return a.is_per_channel() && b.is_per_channel() && *a.channels_ == *b.channels_;
}

std::string to_string(const Quantization& quantization) {
  if (!quantization.is_per_channel()) {
    return text("scale {}, zero point {}", quantization.scale(), quantization.zero_point());
  }
  Affine least = quantization.at(0);
  Affine most = least;
  for (const Affine& entry : quantization.entries()) {
    least = {std::min(least.scale, entry.scale), std::min(least.zero_point, entry.zero_point)};
    most = {std::max(most.scale, entry.scale), std::max(most.zero_point, entry.zero_point)};
  }
  const std::string further = least.zero_point == most.zero_point ? "" : text(" to {}", most.zero_point);
  return text("per channel: scale {} to {}, zero point {}{}", least.scale, most.scale, least.zero_point,
              further);
}

int32_t padding_byte(ElementType type, int32_t zero_point) {
  return std::clamp(zero_point, lowest_byte(type), highest_byte(type));
}

bool is_valid(ElementType type, Affine affine) {
  if (!std::isfinite(affine.scale) || affine.scale <= 0) return false;
  if (!is_byte(type)) return type == ElementType::kI32 && affine.zero_point == 0;
  return affine.zero_point >= lowest_byte(type) - kZeroPointMargin &&
         affine.zero_point <= highest_byte(type) + kZeroPointMargin;
}

}  // namespace onnxplan
