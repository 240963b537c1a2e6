#include "runtime/gpu/gpu_backend.h"

#include <algorithm>
#include <bit>
#include <set>

#include "runtime/gpu/tuner.h"

namespace onnxplan::gpu {
namespace {

DeviceInfo with_max_group(DeviceInfo limits, int64_t size) {
  limits.max_group = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size)));
  return limits;
}

void plan_transfers(Segment& segment, const SegmentLayout& layout) {
  TransferPlanner planner(layout);
  for (const PreparedValue* value : segment.incoming) planner.write(Side::kHost, *value);
  for (const auto& call : segment.calls) static_cast<PlacedCall&>(*call).plan_transfers(planner);
  for (const PreparedValue* value : segment.outgoing)
    static_cast<PlacedCall&>(*segment.calls.back()).deliver(*value, planner);
}

class SplitBackend final : public GpuBackend {
 public:
  SplitBackend(std::unique_ptr<Device> device, Backend& cpu, const GpuOptions& options, const Log& log)
      : device_(std::move(device)),
        limits_(with_max_group(device_->info(), device_->info().max_group)),
        cpu_(cpu),
        memory_(*device_),
        store_(*device_, options.dump_folder, log),
        tuner_(*device_, options, log) {}

  std::unique_ptr<Call> lower(std::span<const PreparedStep> upcoming) override {
    std::optional<Recipe> recipe = find_recipe(upcoming, limits_);
    if (!recipe) {
      on_device_.erase(upcoming.front().step);
      // It sees one step, or it might fuse some that have kernels.
      return std::make_unique<HostCall>(cpu_.lower(upcoming.first(1)));
    }
    for (const PreparedStep& step : recipe->steps) on_device_.insert(step.step);
    std::unique_ptr<Call> parts = recipe->only_copies ? cpu_.lower(upcoming.first(1)) : nullptr;
    if (parts && parts->overlaps().empty()) parts.reset();
    return std::make_unique<DeviceCall>(std::move(*recipe), std::move(parts));
  }

  void complete(Segment& segment, void* const* arena) override {
    std::vector<DeviceCall*> calls;
    for (const auto& call : segment.calls) {
      if (auto* on_device = dynamic_cast<DeviceCall*>(call.get())) calls.push_back(on_device);
    }
    if (calls.empty()) return;
    SegmentLayout layout(segment, arena, memory_);
    tuner_.tune(calls, limits_, store_, layout, memory_);
    const size_t bytes = bind(calls, layout);
    memory_.reserve_arena(bytes);
    for (DeviceCall* call : calls) call->follow_arena();
    for (const auto& call : segment.calls) static_cast<PlacedCall&>(*call).use_arena(memory_, bytes);
    plan_transfers(segment, layout);
  }

  void wait() override { device_->wait(); }
  bool runs_on_device(const Step& step) const override { return on_device_.contains(&step); }

 private:
  // Returns the size of the arena that the calls need.
  size_t bind(std::vector<DeviceCall*> calls, SegmentLayout& layout) {
    size_t bytes = 0;
    // Only a built kernel tells how large its groups may be. Those that ask too much are written again.
    for (DeviceInfo limits = limits_; !calls.empty();) {
      std::vector<Launches> written;
      written.reserve(calls.size());
      for (const DeviceCall* call : calls) written.push_back(call->write(limits, tuner_.tuned()));
      store_.build(written);
      std::vector<DeviceCall*> again;
      for (size_t index = 0; index < calls.size(); ++index) {
        const BoundLaunches& bound = calls[index]->bind(written[index], store_, layout, memory_);
        bytes = std::max(bytes, bound.arena_bytes());
        if (const std::optional<int64_t> limit = bound.exceeded_group_limit()) {
          if (*limit < 1)
            unsupported("the device cannot run a kernel for {}", calls[index]->step().step->op.label());
          limits = with_max_group(limits, std::min(*limit, limits.max_group));
          again.push_back(calls[index]);
        }
      }
      calls = std::move(again);
    }
    return bytes;
  }

  std::unique_ptr<Device> device_;
  DeviceInfo limits_;
  Backend& cpu_;
  DeviceMemory memory_;
  KernelStore store_;
  Tuner tuner_;
  std::set<const Step*> on_device_;
};

}  // namespace

std::unique_ptr<GpuBackend> make_backend(std::unique_ptr<Device> device, Backend& cpu,
                                         const GpuOptions& options, const Log& log) {
  return std::make_unique<SplitBackend>(std::move(device), cpu, options, log);
}

}  // namespace onnxplan::gpu
