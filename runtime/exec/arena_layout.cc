#include "runtime/exec/arena_layout.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "runtime/base/buffer.h"
#include "runtime/base/checked_math.h"

namespace onnxplan {
namespace {

// Placed blocks are filed under each period that they touch, so that a block meets only its neighbours in
// time and a long program is laid out in linear time.
constexpr size_t kCallsPerPeriod = 32;
// Past this many blocks in use at once, meeting every neighbour would take too long.
constexpr size_t kMostNeighbours = 256;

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

// Each into the lowest gap: on real networks this is at or near the least possible.
size_t lay_out_largest_first(std::vector<Block*> order, size_t calls) {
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

// Hands out pieces of an arena, each from the smallest gap that holds it.
class Gaps {
 public:
  size_t take(size_t bytes) {
    const auto best = by_size_.lower_bound({bytes, 0});
    if (best == by_size_.end()) return std::exchange(end_, checked_total(end_, bytes));
    const auto [size, offset] = *best;
    remove(by_offset_.find(offset));
    if (size > bytes) add(offset + bytes, size - bytes);
    return offset;
  }

  void give_back(size_t offset, size_t bytes) {
    if (const auto after = by_offset_.find(offset + bytes); after != by_offset_.end()) bytes += remove(after);
    if (auto before = by_offset_.lower_bound(offset); before != by_offset_.begin()) {
      --before;
      if (before->first + before->second == offset) {
        offset = before->first;
        bytes += remove(before);
      }
    }
    if (offset + bytes == end_) {
      end_ = offset;
    } else {
      add(offset, bytes);
    }
  }

  size_t end() const { return end_; }

 private:
  void add(size_t offset, size_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  size_t remove(std::map<size_t, size_t>::iterator gap) {
    const size_t bytes = gap->second;
    by_size_.erase({bytes, gap->first});
    by_offset_.erase(gap);
    return bytes;
  }

  std::map<size_t, size_t> by_offset_;
  std::set<std::pair<size_t, size_t>> by_size_;
  size_t end_ = 0;
};

// As a heap would. It cannot plan ahead, but its time does not grow with the blocks that are in use.
size_t lay_out_in_running_order(std::vector<Block*> order) {
  std::ranges::sort(order, {}, [](const Block* block) { return std::pair(block->first_call, block); });
  const auto room_for = [](const Block* block) {
    return align_up(std::max<size_t>(block->bytes, 1), kAlignment);
  };
  std::multimap<size_t, const Block*> by_last_call;
  Gaps gaps;
  size_t total = 0;
  for (Block* block : order) {
    for (auto done = by_last_call.begin(); done != by_last_call.end() && done->first < block->first_call;
         done = by_last_call.erase(done))
      gaps.give_back(done->second->offset, room_for(done->second));
    block->offset = gaps.take(room_for(block));
    by_last_call.emplace(block->last_call, block);
    total = std::max(total, gaps.end());
  }
  return total;
}

size_t most_at_once(std::span<const Block> blocks, size_t calls) {
  std::vector<ptrdiff_t> changes(calls + 1);
  for (const Block& block : blocks) {
    ++changes[block.first_call];
    --changes[block.last_call + 1];
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return static_cast<size_t>(std::ranges::max(changes));
}

}  // namespace

size_t lay_out_arena(std::span<Block> blocks) {
  std::vector<Block*> all;
  size_t calls = 0;
  for (Block& block : blocks) {
    all.push_back(&block);
    calls = std::max(calls, block.last_call + 1);
  }
  return most_at_once(blocks, calls) <= kMostNeighbours ? lay_out_largest_first(std::move(all), calls)
                                                        : lay_out_in_running_order(std::move(all));
}

}  // namespace onnxplan
