#pragma once

#include <cstddef>
#include <cstdint>

namespace onnxplan {

// Adds up the memory that one run needs, and holds it to Limits::arena_bytes. What earlier runs left
// allocated does not count, so a run is refused or not whatever came before it.
class MemoryTally {
 public:
  // Kept beside a buffer: what that counts for.
  struct Entry {
    size_t bytes = 0;
    uint64_t run = 0;
  };

  explicit MemoryTally(size_t limit) : limit_(limit) {}

  void start_run() {
    ++run_;
    total_ = 0;
  }
  // Call it before allocating. The buffer then counts for the most that it has needed in this run.
  void count(Entry& entry, size_t bytes);
  // Fails unless this much more would fit.
  void check_room(size_t bytes) const;

 private:
  size_t limit_;
  size_t total_ = 0;
  uint64_t run_ = 0;
};

}  // namespace onnxplan
