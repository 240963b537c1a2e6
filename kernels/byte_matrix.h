#pragma once

#include <cstdint>

#include "kernels/matrix.h"

namespace onnxplan::kernels {

// Rows of bytes, signed or not, that start `pitch` bytes apart.
struct ByteSource {
  const uint8_t* data = nullptr;
  size_t pitch = 0;  // Zero repeats one row.
};
struct ByteDestination {
  uint8_t* data = nullptr;
  size_t pitch = 0;
};

// An exclusive or with this turns a signed byte x into the unsigned x + 128, and back.
inline constexpr uint8_t kTopBit = 0x80;

// How a scaled sum becomes a byte: round half to even, add the zero point, clamp. The bounds lie within one
// of the two byte types, and so also say which it is.
struct Rounding {
  int32_t zero_point = 0;
  int32_t low = 0;
  int32_t high = 255;
  float negative_slope = 1;  // What is below 0 is first multiplied by this.
};

// Rows of bytes that stand for x - zero_point.
struct ByteInput {
  ByteSource rows;
  bool is_signed = false;
  int32_t zero_point = 0;  // Within 256 of the bytes' range, as is a Rounding's.
};

}  // namespace onnxplan::kernels
