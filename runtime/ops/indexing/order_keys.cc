#include "runtime/ops/indexing/order_keys.h"

#include <bit>
#include <cmath>

namespace onnxplan::ops {
namespace {

constexpr uint64_t kSign = uint64_t{1} << 63;

uint64_t key_of(double value) {
  if (std::isnan(value)) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(value);
  return bits & kSign ? kSign - (bits ^ kSign) : kSign + bits;
}

}  // namespace

std::span<uint64_t> order_keys(const Tensor& x, Scratch& scratch) {
  const std::span<uint64_t> keys = scratch.take<uint64_t>(x.size());
  if (keys.empty()) return keys;
  if (is_float(x.element)) {
    const std::span<double> values = scratch.take<double>(keys.size());
    x.read(0, values);
    for (size_t at = 0; at < keys.size(); ++at) keys[at] = key_of(values[at]);
  } else {
    x.read(0, keys);
    const uint64_t flipped = is_unsigned(x.element) ? 0 : kSign;
    for (uint64_t& key : keys) key ^= flipped;
  }
  return keys;
}

}  // namespace onnxplan::ops
