#include "runtime/base/memory_tally.h"

#include "runtime/base/checked_math.h"
#include "runtime/base/error.h"

namespace onnxplan {

void MemoryTally::count(Entry& entry, size_t bytes) {
  if (entry.run != run_) entry = {.run = run_};
  if (bytes <= entry.bytes) return;
  check_room(bytes - entry.bytes);
  total_ += bytes - entry.bytes;
  entry.bytes = bytes;
}

void MemoryTally::check_room(size_t bytes) const {
  if (bytes <= limit_ - total_) return;
  fail(Fault::kLimit, "the run needs {} or more of working memory, and the arena size limit is {}",
       byte_count(checked_total(total_, bytes)), byte_count(limit_));
}

}  // namespace onnxplan
