#pragma once

#include "runtime/cpu/cpu_backend.h"
#include "runtime/gpu/gpu_backend.h"
#include "runtime/os/process.h"
#include "runtime/session/executor.h"

namespace onnxplan {

// None for the CPU's targets.
std::vector<gpu::DeviceInfo> list_devices(Target target);

// What an executor's options come to on this machine: the CPU's back end, and perhaps a GPU's around it.
class Backends {
 public:
  explicit Backends(const ExecutorOptions& options);
  Backends(const Backends&) = delete;
  Backends& operator=(const Backends&) = delete;
  ~Backends();

  Target target() const { return target_; }
  Backend& outermost() { return gpu_ ? static_cast<Backend&>(*gpu_) : cpu_; }
  const cpu::CpuContext& cpu() const { return cpu_.context(); }
  gpu::GpuBackend* gpu() const { return gpu_.get(); }
  gpu::Device* device() const { return gpu_ ? &gpu_->device() : nullptr; }

  // No driver outlives a fork. In the child, nothing that was made on the GPU may be used or even destroyed.
  bool gpu_is_inherited() const { return gpu_ && fork_.has_forked(); }
  bool gpu_is_usable() const { return !gpu_ || (!fork_.has_forked() && !gpu_->device().is_lost()); }
  // Opens the target afresh, or falls back as the options allow. Any earlier GPU's calls must be gone.
  void open();

 private:
  ExecutorOptions options_;
  cpu::CpuBackend cpu_;
  std::unique_ptr<gpu::GpuBackend> gpu_;
  Target target_ = Target::kCpu;
  os::ForkWatch fork_;
};

}  // namespace onnxplan
