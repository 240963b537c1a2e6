#include "runtime/gpu/bound_launches.h"

namespace onnxplan::gpu {

BoundLaunches::BoundLaunches(const Launches& launches, KernelStore& store, SegmentLayout& layout,
                             DeviceMemory& memory)
    : memory_(memory), arena_bytes_(layout.scratch_start() + launches.scratch_bytes) {
  for (const Kernel& kernel : launches.kernels) {
    launches_.push_back(
        {store.launcher(kernel), layout.addresses_of(kernel, launches.scratch_bytes), kernel.group_size()});
  }
}

std::optional<int64_t> BoundLaunches::exceeded_group_limit() const {
  for (const Launch& launch : launches_) {
    if (const int64_t limit = launch.launcher->max_group(); launch.group_size > limit) return limit;
  }
  return std::nullopt;
}

void BoundLaunches::follow_arena() {
  const size_t generation = memory_.reserve_arena(arena_bytes_);
  if (generation == generation_) return;
  for (const Launch& launch : launches_) {
    std::vector<Range> ranges;
    ranges.reserve(launch.addresses.size());
    for (const auto& [memory, offset, bytes] : launch.addresses)
      ranges.push_back({memory ? memory.get() : &memory_.arena(), offset, bytes});
    launch.launcher->set_buffers(ranges);
  }
  generation_ = generation;
}

void BoundLaunches::run() {
  follow_arena();
  for (const Launch& launch : launches_) launch.launcher->launch();
}

}  // namespace onnxplan::gpu
