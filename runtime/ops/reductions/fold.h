#pragma once

#include "runtime/ops/reductions/reduce.h"

// The arithmetic of reductions, in two types that hold the values of all others.
namespace onnxplan::ops {

double reduce_reals(Reduce::Kind kind, std::span<const double> values);

// Signed values come as their two's complement, in which sums and products wrap. It needs at least one value,
// and a kind that is a sum, a product or an extreme.
uint64_t reduce_integers(Reduce::Kind kind, std::span<const uint64_t> values, bool is_signed);

// The same for any kind that takes no root or logarithm. The result is exact, or else the nearest that
// `element` holds, as in onnxruntime.
uint64_t reduce_saturating(Reduce::Kind kind, std::span<const uint64_t> values, ElementType element);

}  // namespace onnxplan::ops
