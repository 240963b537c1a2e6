#include "runtime/exec/arena.h"

#include <algorithm>

#include "runtime/base/error.h"

namespace onnxplan {

void Arena::use(std::span<std::byte> memory) {
  require(reinterpret_cast<uintptr_t>(memory.data()) % kAlignment == 0,
          "the arena must be aligned to {} bytes", kAlignment);
  given_ = memory;
  if (given_.data() != nullptr) own_ = Buffer();
}

void Arena::expect(size_t bytes, MemoryTally& tally) {
  tally.count(counted_, bytes);
  most_expected_ = std::max(most_expected_, bytes);
}

void Arena::check_room(size_t bytes) const {
  require(given_.data() == nullptr || bytes <= given_.size() || may_use_heap_,
          "these shapes need an arena of {} bytes, but the one given has {}", bytes, given_.size());
}

void Arena::reserve(size_t bytes, MemoryTally& tally) {
  tally.count(counted_, bytes);
  check_room(bytes);
  base_ = given_.data() != nullptr && bytes <= given_.size() ? given_.data() : own_.reserve(bytes);
}

}  // namespace onnxplan
