#pragma once

#include <cstdint>

namespace onnxplan::kernels {

// The functions of one number. Plans name them in words, so the order is free.
enum class UnaryFunction : uint8_t {
  kIdentity,
  kRelu,
  kClip,         // min(max(x, alpha), beta)
  kLeakyRelu,    // x < 0 ? alpha * x : x
  kHardSigmoid,  // clip(alpha * x + beta, 0, 1)
  kHardSwish,    // x * clip(x / 6 + 1 / 2, 0, 1)
  kSigmoid,
  kSwish,  // x * sigmoid(alpha * x)
  kTanh,
  kGelu,
  kGeluTanh,
  kElu,   // x < 0 ? alpha * (exp(x) - 1) : x
  kSelu,  // beta * elu(x)
  kCelu,  // x < 0 ? alpha * (exp(x / alpha) - 1) : x
  kMish,
  kSoftplus,
  kSoftsign,
  kThresholdedRelu,  // x > alpha ? x : 0
  kShrink,           // |x| > alpha ? x - sign(x) * beta : 0
  kAffine,           // alpha * x + beta
  kAbs,
  kNeg,
  kSign,
  kFloor,
  kCeil,
  kRound,  // Halves go to the even neighbour.
  kReciprocal,
  kSqrt,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kErf,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kNot,
  kBitwiseNot,
  kIsNan,
  kIsInf,  // alpha != 0 detects negative infinity, and beta != 0 positive.
};

// A function with its parameters: a step of its own, or the tail of a convolution or product.
struct Activation {
  UnaryFunction function = UnaryFunction::kIdentity;
  float alpha = 0;
  float beta = 0;

  bool is_identity() const { return function == UnaryFunction::kIdentity; }
};

}  // namespace onnxplan::kernels
