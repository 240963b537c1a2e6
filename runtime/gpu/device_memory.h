#pragma once

#include <map>

#include "runtime/exec/segment.h"
#include "runtime/gpu/launches.h"

namespace onnxplan::gpu {

// What an executor holds on the device: its constants, and one arena in which segments take turns.
class DeviceMemory {
 public:
  explicit DeviceMemory(Device& device) : device_(device) {}

  // Growing loses the contents, and returns a new generation: launchers must then be bound again.
  size_t reserve_arena(size_t bytes);
  Memory& arena() const { return *arena_; }

  // Uploaded on first use.
  std::shared_ptr<Memory> constant(const PreparedValue& value, Packing packing);
  std::shared_ptr<Memory> upload(const void* data, size_t bytes);

 private:
  Device& device_;
  std::unique_ptr<Memory> arena_;
  size_t arena_bytes_ = 0;
  size_t generation_ = 0;
  std::map<std::pair<const PlanValue*, int64_t>, std::shared_ptr<Memory>> constants_;
};

struct Address {
  std::shared_ptr<Memory> memory;  // Null for the arena.
  size_t offset = 0;
};

// Where a planned segment's values lie on the device. The device's arena repeats the host's, offset for
// offset. After that come the values that enter and leave the segment, and then the running call's scratch
// memory.
class SegmentLayout {
 public:
  SegmentLayout(const Segment& segment, void* const* host_arena, DeviceMemory& memory);

  // Where the memory at a value's base starts in the arena. Nothing for what is the same in every run.
  std::optional<size_t> start_of(void* const* base) const;
  size_t scratch_start() const { return end_; }
  Address address_of(const Kernel::Buffer& buffer);

 private:
  DeviceMemory& memory_;
  std::map<const void*, size_t> starts_;
  std::map<const void*, const PreparedValue*> unchanging_;
  std::map<const void*, std::shared_ptr<Memory>> folded_;
  size_t end_ = 0;
};

}  // namespace onnxplan::gpu
