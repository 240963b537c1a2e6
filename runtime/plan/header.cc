#include "runtime/plan/header.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace onnxplan {

uint64_t checksum(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t PlanHeader::own_checksum() const {
  return checksum(std::as_bytes(std::span(this, 1)).first(offsetof(PlanHeader, header_checksum)));
}

}  // namespace onnxplan
