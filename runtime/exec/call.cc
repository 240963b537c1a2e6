#include "runtime/exec/call.h"

namespace onnxplan {

bool Overlap::is_shared() const {
  return part->base == whole->base && (!every_row || part->pitch == whole->pitch) &&
         part->offset == whole->offset + static_cast<size_t>(offset) * size_of(whole->element);
}

}  // namespace onnxplan
