#include "runtime/exec/arena_layout.h"

#include <algorithm>
#include <vector>

#include "runtime/base/buffer.h"
#include "runtime/base/checked_math.h"

namespace onnxplan {
namespace {

// Placed blocks are filed under each period that they touch, so that a block meets only its neighbours in
// time and a long program is laid out in linear time.
constexpr size_t kCallsPerPeriod = 32;

size_t lowest_gap(size_t bytes, std::vector<const Block*>& rivals) {
  std::sort(rivals.begin(), rivals.end(),
            [](const Block* a, const Block* b) { return a->offset < b->offset; });
  size_t offset = 0;
  for (const Block* rival : rivals) {
    if (offset + bytes <= rival->offset) break;
    offset = std::max(offset, align_up(rival->offset + rival->bytes, kAlignment));
  }
  return offset;
}

}  // namespace

// Largest first, each into the lowest gap: on real networks this is at or near the least possible.
size_t lay_out_arena(std::span<Block> blocks) {
  std::vector<Block*> order;
  size_t calls = 0;
  for (Block& block : blocks) {
    order.push_back(&block);
    calls = std::max(calls, block.last_call + 1);
  }
  std::sort(order.begin(), order.end(), [](const Block* a, const Block* b) {
    return a->bytes != b->bytes ? a->bytes > b->bytes : a < b;
  });

  std::vector<std::vector<const Block*>> periods(calls / kCallsPerPeriod + 1);
  std::vector<const Block*> rivals;
  size_t total = 0;
  for (Block* block : order) {
    rivals.clear();
    for (size_t period = block->first_call / kCallsPerPeriod; period <= block->last_call / kCallsPerPeriod;
         ++period) {
      for (const Block* other : periods[period]) {
        const size_t first_together = std::max(block->first_call, other->first_call);
        const bool meet = first_together <= std::min(block->last_call, other->last_call);
        if (meet && first_together / kCallsPerPeriod == period) rivals.push_back(other);
      }
      periods[period].push_back(block);
    }
    block->offset = lowest_gap(block->bytes, rivals);
    total = std::max(total, align_up(checked_total(block->offset, block->bytes), kAlignment));
  }
  return total;
}

}  // namespace onnxplan
