#include "runtime/gpu/bound_launches.h"

namespace onnxplan::gpu {

BoundLaunches::BoundLaunches(const Launches& launches, KernelStore& store, SegmentLayout& layout,
                             DeviceMemory& memory)
    : memory_(memory), arena_bytes_(layout.scratch_start() + launches.scratch_bytes) {
  for (const Kernel& kernel : launches.kernels) {
    Launch launch{store.launcher(kernel), {}, kernel.groups(), kernel.group_size()};
    for (const Kernel::Buffer& buffer : kernel.buffers())
      launch.arguments.push_back({layout.address_of(buffer), size_of(buffer.element)});
    launch.launcher->set_numbers(kernel.buffers().size(), kernel.numbers());
    launches_.push_back(std::move(launch));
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
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
      const auto& [address, element_bytes] = launch.arguments[index];
      launch.launcher->set_buffer(index, address.memory ? *address.memory : memory_.arena(),
                                  static_cast<uint32_t>(address.offset / element_bytes));
    }
  }
  generation_ = generation;
}

void BoundLaunches::run() {
  follow_arena();
  for (const Launch& launch : launches_) launch.launcher->launch(launch.groups, launch.group_size);
}

}  // namespace onnxplan::gpu
