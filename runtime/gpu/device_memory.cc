#include "runtime/gpu/device_memory.h"

#include <algorithm>

#include "runtime/cpu/derived_weights.h"

namespace onnxplan::gpu {
namespace {

size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

}  // namespace

size_t DeviceMemory::reserve_arena(size_t bytes) {
  if (arena_ && bytes <= arena_bytes_) return generation_;
  const size_t limit = std::min<size_t>(device_.info().max_allocation, UINT32_MAX);
  if (bytes > limit) {
    fail(Fault::kLimit, "the model needs {} of working memory in one piece, and the device's limit is {}",
         byte_count(bytes), byte_count(limit));
  }
  arena_.reset();  // First, so that the two never add up.
  arena_ = device_.allocate(std::max(bytes, kAlignment));
  arena_bytes_ = bytes;
  return ++generation_;
}

std::shared_ptr<Memory> DeviceMemory::constant(const PreparedValue& value, Packing packing) {
  std::shared_ptr<Memory>& memory = constants_[{value.source, packing.groups}];
  if (!memory) {
    cpu::DerivedWeights forms;
    memory = upload(packing.is_plain() ? forms.plain(value) : forms.packed(value, packing),
                    packing.stored_bytes(value.element, value.extents));
  }
  return memory;
}

std::shared_ptr<Memory> DeviceMemory::upload(const void* data, size_t bytes) {
  std::shared_ptr<Memory> memory = device_.allocate(bytes);
  memory->write(0, bytes, data);
  return memory;
}

SegmentLayout::SegmentLayout(const Segment& segment, void* const* host_arena, DeviceMemory& memory)
    : memory_(memory), starts_{{host_arena, 0}}, end_(aligned(segment.arena_bytes)) {
  for (const PreparedValue& value : segment.values) {
    if (value.is_constant()) unchanging_[&value.source->data] = &value;
    if (value.known != nullptr) unchanging_[&value.known] = &value;
  }
  for (const auto* values : {&segment.incoming, &segment.outgoing}) {
    for (const PreparedValue* value : *values) {
      if (value->base == nullptr || value->known != nullptr) continue;
      starts_[value->base] = end_;
      end_ += aligned(value->bytes());
    }
  }
}

std::optional<size_t> SegmentLayout::start_of(void* const* base) const {
  const auto found = starts_.find(base);
  return found != starts_.end() ? std::optional(found->second) : std::nullopt;
}

Address SegmentLayout::address_of(const Kernel::Buffer& buffer) {
  if (!buffer.table.empty()) return {memory_.upload(buffer.table.data(), buffer.table.size())};
  if (buffer.value == nullptr) return {nullptr, scratch_start()};
  const PreparedValue& value = *buffer.value;
  if (const std::optional<size_t> start = start_of(value.base)) return {nullptr, *start + value.offset};

  const PreparedValue& whole = *unchanging_.at(value.base);
  if (whole.is_constant()) return {memory_.constant(whole, buffer.packing), value.offset};
  std::shared_ptr<Memory>& memory = folded_[value.base];
  if (!memory) memory = memory_.upload(whole.known, whole.bytes());
  return {memory, value.offset};
}

}  // namespace onnxplan::gpu
