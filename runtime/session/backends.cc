#include "runtime/session/backends.h"

#include <algorithm>

#include "runtime/cpu/half/lowerings.h"
#include "runtime/gpu/gles/devices.h"
#include "runtime/gpu/opencl/devices.h"
#include "runtime/os/processor.h"

namespace onnxplan {
namespace {

using kernels::Isa;

constexpr size_t kMaxThreads = 1024;

void fall_back(const ExecutorOptions& options, std::string_view kind, std::string_view name,
               std::string_view where) {
  if (!options.fall_back) unsupported("the {} '{}' is not available {}", kind, name, where);
  options.log.write(Log::Level::kWarning, "the {} '{}' is not available {}; switching to cpu ({})", kind,
                    name, where, os::name_of(os::best_isa()));
}

Isa choose_isa(const ExecutorOptions& options) {
  const Isa best = os::best_isa();
  if (!options.isa) return best;
  if (os::supports(*options.isa)) return *options.isa;
  const bool same_family = (*options.isa >= Isa::kNeon) == (best >= Isa::kNeon);
  if (!same_family) fall_back(options, "instruction set", os::name_of(*options.isa), "on this machine");
  return best;
}

size_t choose_threads(const ExecutorOptions& options) {
  if (options.threads > kMaxThreads)
    fail(Fault::kLimit, "{} threads are past the limit of {}", options.threads, kMaxThreads);
  if (options.threads == 0) return os::default_threads();
  // Surplus threads only cut the work smaller. Up to this many, that costs a run about a fifth at most.
  return std::min(options.threads, 2 * os::processor_count());
}

cpu::CpuBackend open_cpu(const ExecutorOptions& options) {
  const Isa isa = choose_isa(options);
  return {isa, choose_threads(options), cpu::choose_half_kernels(isa, options.emulate_halves),
          options.reference_kernels};
}

// Counts from the first time that it is asked, which is when this process first loads that driver.
template <Target>
bool driver_is_inherited() {
  static const os::ForkWatch fork;
  return fork.has_forked();
}

// Null, after a warning, if there is no device.
template <Target Gpu>
std::unique_ptr<gpu::GpuBackend> open_gpu(const ExecutorOptions& options, Backend& cpu) {
  if (driver_is_inherited<Gpu>()) {
    fall_back(options, "target", to_string(Gpu), "in a process that was forked after its driver started");
    return nullptr;
  }
  std::unique_ptr<gpu::GpuBackend> backend;
  if constexpr (kernels::is_kept("gpu")) {
    backend = gpu::make_backend(Gpu == Target::kGles ? gpu::gles::open_device : gpu::opencl::open_device, cpu,
                                options.gpu ? *options.gpu : GpuOptions{}, options.log);
  }
  if (!backend) fall_back(options, "target", to_string(Gpu), "on this machine");
  return backend;
}

}  // namespace

Backends::Backends(const ExecutorOptions& options) : options_(options), cpu_(open_cpu(options)) { open(); }

Backends::~Backends() {
  if (gpu_is_inherited()) os::abandon(gpu_);
}

void Backends::open() {
  std::unique_ptr<gpu::GpuBackend> gpu;
  if (options_.target == Target::kOpenCl) gpu = open_gpu<Target::kOpenCl>(options_, cpu_);
  if (options_.target == Target::kGles) gpu = open_gpu<Target::kGles>(options_, cpu_);
  const bool has_neon = os::supports(Isa::kNeon);
  if (options_.target == Target::kNeon && !has_neon) fall_back(options_, "target", "neon", "on this machine");
  // The old one stays until nothing can fail, so that after an error the next run tries again.
  if (gpu_is_inherited()) os::abandon(gpu_);
  gpu_ = std::move(gpu);
  target_ = gpu_ || (options_.target == Target::kNeon && has_neon) ? options_.target : Target::kCpu;
}

}  // namespace onnxplan
