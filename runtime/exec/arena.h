#pragma once

#include <span>

#include "runtime/base/buffer.h"
#include "runtime/base/memory_tally.h"

namespace onnxplan {

// The memory of the values that begin and end within a segment. Nothing in it outlives its segment, and
// bodies run between segments, so all the segments of an executor take turns in one arena.
class Arena {
 public:
  // A span with no address goes back to the heap.
  void use(std::span<std::byte> memory);

  std::span<const std::byte> given() const { return given_; }
  // The caller sized its memory for another program, so where that is too small the heap serves from now on.
  void allow_heap() { may_use_heap_ = true; }

  // Notes that a segment will need this much.
  void expect(size_t bytes, MemoryTally& tally);
  size_t most_expected() const { return most_expected_; }

  // Fails if the caller's memory is too small.
  void check_room(size_t bytes) const;
  void reserve(size_t bytes, MemoryTally& tally);
  // Where calls find the arena's present address.
  void* const* base() const { return &base_; }

 private:
  std::span<std::byte> given_;
  Buffer own_;
  MemoryTally::Entry counted_;
  void* base_ = nullptr;
  size_t most_expected_ = 0;
  bool may_use_heap_ = false;
};

}  // namespace onnxplan
