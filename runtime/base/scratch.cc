#include "runtime/base/scratch.h"

#include "runtime/base/memory_tally.h"

namespace onnxplan {

void* Scratch::take_bytes(size_t bytes) {
  if (tally_ != nullptr) tally_->check_room(checked_total(used_, bytes));
  const size_t room = block_.size() > used_ ? block_.size() - used_ : 0;
  const bool fits = block_.data() != nullptr && used_ <= block_.size() && bytes <= room;
  void* memory = fits ? block_.data() + used_ : overflow_.emplace_back(bytes).data();
  used_ += align_up(bytes, kAlignment);
  return memory;
}

void Scratch::consolidate() {
  overflow_.clear();
  // A fuzzer sees more when each piece stays an allocation of its own.
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  block_.reserve(std::exchange(used_, 0));
#endif
}

}  // namespace onnxplan
