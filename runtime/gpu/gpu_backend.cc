#include "runtime/gpu/gpu_backend.h"

#include <algorithm>
#include <bit>
#include <set>

#include "runtime/gpu/finite_check.h"
#include "runtime/gpu/tuner.h"
#include "runtime/os/process.h"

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
  for (const auto& call : segment.calls)
    static_cast<PlacedCall&>(*call).hand_over_uploads(segment,
                                                      static_cast<PlacedCall&>(*segment.calls.front()));
}

void watch_half_range(Segment& segment, const SegmentLayout& layout, Device& device) {
  if (layout.noted().empty()) return;
  const auto notes = std::make_shared<RangeNotes>(layout.noted(), layout.notes_start(), device);
  for (const auto& call : segment.calls)
    static_cast<PlacedCall&>(*call).use_notes(notes, call == segment.calls.front(),
                                              call == segment.calls.back());
}

class SplitBackend final : public GpuBackend {
 public:
  SplitBackend(std::unique_ptr<Device> device, double context_ms, Backend& cpu, const GpuOptions& options,
               const Log& log)
      : device_(std::move(device)),
        context_ms_(context_ms),
        limits_(with_max_group(device_->info(), device_->info().max_group)),
        cpu_(cpu),
        log_(log),
        memory_(*device_),
        store_(*device_, options, log),
        tuner_(*device_, options, log),
        finite_check_(*device_, store_) {
    log.write(Log::Level::kDebug, "device: {}", limits_.name);
    log.write(Log::Level::kDebug, "its family: {}", limits_.family->name);
  }

  std::unique_ptr<Call> lower(std::span<const PreparedStep> upcoming) override {
    memory_.caches().notice(upcoming.front());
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

  bool prefers_half(const Program& program, const Step& step) const override {
    return limits_.runs_halves && has_half_kernel(program, step);
  }

  // A result that crossed a small limit as its sequence grew would need a new kernel.
  size_t most_folded_bytes() const override { return size_t{64} << 20; }

  void complete(Segment& segment, void* const* arena) override {
    note_folded(segment);
    std::vector<DeviceCall*> calls;
    for (const auto& call : segment.calls) {
      if (static_cast<PlacedCall&>(*call).is_on_device())
        calls.push_back(static_cast<DeviceCall*>(call.get()));
    }
    if (segment.calls.empty()) return;
    const Entered entered(device_.get());
    SegmentLayout layout(segment, arena, memory_);
    std::optional<size_t> bytes;
    if (!calls.empty()) {
      bytes = tune_and_bind(calls, layout);
      memory_.reserve_arena(*bytes);
      for (DeviceCall* call : calls) call->follow_arena();
      watch_half_range(segment, layout, *device_);
    }
    for (const auto& call : segment.calls) static_cast<PlacedCall&>(*call).use_arena(memory_, bytes);
    plan_transfers(segment, layout);
  }

  void wait() override {
    const Entered entered(device_.get());
    device_->wait();
  }
  bool runs_on_device(const Step& step) const override { return on_device_.contains(&step); }
  bool has_folded(const PlanValue& value) const override { return folded_.contains(&value); }
  GpuTimes times() const override { return {context_ms_, memory_.upload_ms()}; }
  Device& device() override { return *device_; }
  AppTwins& app_twins() override { return memory_.app_twins(); }
  bool holds_finite_floats(const Twin& twin) override { return finite_check_.passes(twin, limits_); }

 private:
  void note_folded(const Segment& segment) {
    std::set<const PreparedValue*> others(segment.incoming.begin(), segment.incoming.end());
    for (const PreparedStep& step : segment.steps) {
      for (const PreparedValue* output : step.outputs) {
        others.insert(output);
        folded_.erase(output->source);
      }
    }
    for (const PreparedValue& value : segment.values) {
      if (!others.contains(&value)) folded_.insert(value.source);
    }
  }

  // Returns the size of the arena that the calls need.
  size_t tune_and_bind(const std::vector<DeviceCall*>& calls, SegmentLayout& layout) {
    try {
      tuner_.tune(calls, limits_, store_, layout, memory_);
      return bind(calls, layout);
    } catch (const Error& error) {
      if (error.fault() != Fault::kUnsupported || !device_->drop_vendor_paths()) throw;
      log_.write(Log::Level::kWarning, "switching to the portable kernels: {}", error.what());
      limits_ = with_max_group(device_->info(), device_->info().max_group);
      return tune_and_bind(calls, layout);
    }
  }

  size_t bind(std::vector<DeviceCall*> calls, SegmentLayout& layout) {
    size_t bytes = 0;
    // Only a built kernel tells how large its groups may be. Those that ask too much are written again.
    for (DeviceInfo limits = limits_; !calls.empty();) {
      std::vector<Launches> written;
      written.reserve(calls.size());
      for (const DeviceCall* call : calls) written.push_back(call->write(limits, tuner_.tuned()));
      for (const Launches& launches : written) {
        for (const Choice& choice : launches.choices)
          log_.write(Log::Level::kDebug, "the tuner's problem: {}", choice.problem);
      }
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
  double context_ms_;
  DeviceInfo limits_;
  Backend& cpu_;
  Log log_;
  DeviceMemory memory_;
  KernelStore store_;
  Tuner tuner_;
  FiniteCheck finite_check_;
  std::set<const Step*> on_device_;
  std::set<const PlanValue*> folded_;
};

}  // namespace

std::unique_ptr<GpuBackend> make_backend(OpenDevice open, Backend& cpu, const GpuOptions& options,
                                         const Log& log) {
  const auto start = std::chrono::steady_clock::now();
  std::unique_ptr<Device> device = [&] {
    const os::SignalsHeld held;  // For the driver's threads.
    return open({options.device, options.cl_queue, options.egl_display, options.egl_context});
  }();
  if (!device) return nullptr;
  if (!device->info().is_gpu) {
    log.write(Log::Level::kWarning,
              "the device '{}' is software and no GPU, so the target 'cpu' is likely faster",
              device->info().name);
  }
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  return std::make_unique<SplitBackend>(std::move(device), taken.count(), cpu, options, log);
}

}  // namespace onnxplan::gpu
