#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/tensor/element_type.h"

namespace onnxplan {

// The integer q stands for the real number (q - zero_point) * scale.
struct Affine {
  float scale = 1;
  int32_t zero_point = 0;

  friend bool operator==(const Affine&, const Affine&) = default;
};

// What a tensor's integers stand for: one Affine for them all, or one for each position along the first axis,
// which is the output channel of weights and biases. By default they stand for themselves.
// A copy allocates nothing.
class Quantization {
 public:
  Quantization() = default;
  Quantization(Affine whole) : whole_(whole) {}  // NOLINT(google-explicit-constructor)
  // Channels that are all alike give a per-tensor quantization.
  static Quantization per_channel(std::vector<Affine> channels);

  bool is_plain() const { return !is_per_channel() && whole_ == Affine(); }
  bool is_per_channel() const { return channels_ != nullptr; }
  // One entry, or one for each channel.
  std::span<const Affine> entries() const {
    return is_per_channel() ? std::span<const Affine>(*channels_) : std::span(&whole_, 1);
  }
  Affine at(size_t channel) const { return is_per_channel() ? (*channels_)[channel] : whole_; }
  // Of a per-tensor quantization.
  float scale() const { return whole_.scale; }
  int32_t zero_point() const { return whole_.zero_point; }

  friend bool operator==(const Quantization& a, const Quantization& b);

 private:
  Affine whole_;
  std::shared_ptr<const std::vector<Affine>> channels_;
};

inline const Quantization kUnquantized;

std::string to_string(const Quantization& quantization);  // "scale 0.125, zero point -10".

constexpr bool is_byte(ElementType type) { return type == ElementType::kU8 || type == ElementType::kI8; }
constexpr int32_t lowest_byte(ElementType type) { return type == ElementType::kI8 ? INT8_MIN : 0; }
constexpr int32_t highest_byte(ElementType type) { return lowest_byte(type) + UINT8_MAX; }

// A zero point may lie this far outside the range of its bytes, so q - zero_point is within +-511.
inline constexpr int32_t kZeroPointMargin = 256;

// What stands for 0 in padding: the zero point, or the byte nearest to it.
int32_t padding_byte(ElementType type, int32_t zero_point);

// The scale is positive and finite, and the zero point suits the type: u8, i8, or i32 with none.
bool is_valid(ElementType type, Affine affine);

}  // namespace onnxplan
