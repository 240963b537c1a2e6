#include "runtime/ops/indexing/indices.h"

namespace onnxplan::ops {

void fail_index(int64_t index, int64_t length) {
  invalid("index {} is out of range for an axis of length {}", index, length);
}

std::span<int64_t> checked_indices(const Tensor& indices, int64_t length, Scratch& scratch) {
  const std::span<int64_t> positions = scratch.take<int64_t>(indices.size());
  if (!positions.empty()) indices.read(0, positions);
  for (int64_t& position : positions) position = checked_index(position, length);
  return positions;
}

}  // namespace onnxplan::ops
