#include "runtime/gpu/placed_call.h"

#include <algorithm>

#include "runtime/ops/indexing/indices.h"

namespace onnxplan::gpu {

void PlacedCall::use_arena(DeviceMemory& memory, size_t bytes) {
  memory_ = &memory;
  arena_bytes_ = bytes;
}

void PlacedCall::run(Scratch& scratch) {
  // This allocates only if a larger segment has since failed to get its memory.
  if (!before_.empty()) memory_->reserve_arena(arena_bytes_);
  for (const Transfer& transfer : before_) transfer.run(memory_->arena());
  work(scratch);
  for (const Transfer& transfer : after_) transfer.run(memory_->arena());
}

void HostCall::plan_transfers(TransferPlanner& planner) {
  for (const PreparedValue* input : step().inputs) {
    if (input != nullptr) planner.read(Side::kHost, *input, before_);
  }
  for (const PreparedValue* output : step().outputs) planner.write(Side::kHost, *output);
}

DeviceCall::DeviceCall(Recipe recipe, std::unique_ptr<Call> parts)
    : PlacedCall(recipe.steps, text("gpu {}", recipe.method)),
      recipe_(std::move(recipe)),
      parts_(std::move(parts)) {}

bool DeviceCall::accepts_pitch(const PreparedValue& value) const {
  if (parts_) return parts_->accepts_pitch(value);
  return std::find(recipe_.dense.begin(), recipe_.dense.end(), &value) == recipe_.dense.end();
}

bool DeviceCall::copies_onto_itself(const Kernel& kernel) const {
  const auto touches = [&](const PreparedValue* value) {
    return std::any_of(kernel.buffers().begin(), kernel.buffers().end(),
                       [&](const Kernel::Buffer& buffer) { return buffer.value == value; });
  };
  // A value that a Concat takes twice can share only one of its places, so it is copied to both.
  const auto all = overlaps();
  const auto is_its = [&](const Overlap& overlap) { return touches(overlap.part); };
  const auto first = std::find_if(all.begin(), all.end(), is_its);
  return first != all.end() && first->is_shared() && std::none_of(first + 1, all.end(), is_its);
}

Launches DeviceCall::write(const DeviceInfo& device, const TunedByProblem& tuned) const {
  Launches launches{.device = device, .tuned = &tuned};
  recipe_.write(steps(), launches);
  std::erase_if(launches.kernels, [&](const Kernel& kernel) { return copies_onto_itself(kernel); });
  return launches;
}

BoundLaunches& DeviceCall::bind(const Launches& launches, KernelStore& store, SegmentLayout& layout,
                                DeviceMemory& memory) {
  accesses_.clear();
  for (const Kernel& kernel : launches.kernels) {
    for (const Kernel::Buffer& buffer : kernel.buffers()) {
      if (buffer.value != nullptr) accesses_.push_back({buffer.value, buffer.is_written});
    }
  }
  return bound_.emplace(launches, store, layout, memory);
}

void DeviceCall::plan_transfers(TransferPlanner& planner) {
  if (recipe_.indices != nullptr) planner.read(Side::kHost, *recipe_.indices, before_);
  // A part that is already in its place counts as read, since the whole will count as written.
  for (const Overlap& overlap : overlaps()) {
    if (overlap.whole == step().output()) planner.read(Side::kDevice, *overlap.part, before_);
  }
  for (const Access& access : accesses_) {
    if (!access.is_written) planner.read(Side::kDevice, *access.value, before_);
  }
  for (const Access& access : accesses_) {
    if (access.is_written) planner.write(Side::kDevice, *access.value);
  }
}

void DeviceCall::work(Scratch& scratch) {
  if (recipe_.indices != nullptr)
    ops::checked_indices(recipe_.indices->tensor(), recipe_.indexed_length, scratch);
  bound_->run();
}

}  // namespace onnxplan::gpu
