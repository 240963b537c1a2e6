#pragma once

#include <cstdint>

namespace onnxplan::kernels {

// The functions of two numbers. Plans name them in words, so the order is free.
enum class BinaryFunction : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kPow,
  kMin,  // Min and max give NaN if either side is.
  kMax,
  kPRelu,
  kMod,    // Takes the divisor's sign.
  kFmod,   // Takes the dividend's sign.
  kAtan2,  // The angle of the point (b, a), which is 0 at the origin whatever its zeros' signs.
  kEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAnd,
  kOr,
  kXor,
  kBitwiseAnd,
  kBitwiseOr,
  kBitwiseXor,
  kShiftLeft,
  kShiftRight,
};

}  // namespace onnxplan::kernels
