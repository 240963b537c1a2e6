#include "runtime/base/scratch.h"

namespace onnxplan {

void* Scratch::take_bytes(size_t bytes) {
  const size_t room = block_.size() > used_ ? block_.size() - used_ : 0;
  const bool fits = block_.data() != nullptr && used_ <= block_.size() && bytes <= room;
  void* memory = fits ? block_.data() + used_ : overflow_.emplace_back(bytes).data();
  used_ += align_up(bytes, kAlignment);
  return memory;
}

void Scratch::consolidate() {
  overflow_.clear();
  block_.reserve(std::exchange(used_, 0));
}

}  // namespace onnxplan
