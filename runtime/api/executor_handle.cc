#include "runtime/api/boundary.h"
#include "runtime/api/plan_handle.h"
#include "runtime/exec/executor.h"
#include "runtime/gpu/options.h"

using namespace onnxplan;
using namespace onnxplan::api;

// The API's numbers are fixed. These hold the runtime's own to them.
static_assert(static_cast<int>(Target::kGles) == ONNXPLAN_TARGET_GLES);
static_assert(static_cast<int>(kernels::Isa::kI8mm) == ONNXPLAN_ISA_I8MM - ONNXPLAN_ISA_SCALAR);
static_assert(static_cast<int>(Log::Level::kWarning) == ONNXPLAN_LOG_WARNING);
static_assert(static_cast<int>(Tuning::kExhaustive) == ONNXPLAN_TUNING_EXHAUSTIVE);

namespace {

// `options` must outlive the log.
Log log_for(onnxplan_executor_options& options) {
  if (options.log == nullptr) return {};
  const auto forward = [](void* user, Log::Level level, const char* message) {
    const auto& app = *static_cast<const onnxplan_executor_options*>(user);
    app.log(app.log_user, static_cast<onnxplan_log_level>(level), message);
  };
  const bool verbose = (options.flags & ONNXPLAN_EXECUTOR_VERBOSE) != 0;
  return {forward, &options, verbose ? Log::Level::kDebug : Log::Level::kWarning};
}

std::shared_ptr<const GpuOptions> gpu_options(const onnxplan_executor_options& options) {
  if (options.tuning < 0 || options.tuning > ONNXPLAN_TUNING_EXHAUSTIVE) {
    unsupported("this release does not know the tuning level {}", options.tuning);
  }
  GpuOptions result{.device = options.device, .tuning = static_cast<Tuning>(options.tuning)};
  if (options.tuner_file != nullptr) result.tuner_file = options.tuner_file;
  if (options.cache_folder != nullptr) result.cache_folder = options.cache_folder;
  return std::make_shared<GpuOptions>(std::move(result));
}

ExecutorOptions executor_options(onnxplan_executor_options& options) {
  if (options.target < 0 || options.target > ONNXPLAN_TARGET_GLES) {
    unsupported("this release does not know the target {}", options.target);
  }
  if (options.isa < 0 || options.isa > ONNXPLAN_ISA_I8MM) {
    unsupported("this release does not know the instruction set {}", options.isa);
  }
  ExecutorOptions result{.target = static_cast<Target>(options.target),
                         .fall_back = (options.flags & ONNXPLAN_EXECUTOR_NO_FALLBACK) == 0,
                         .threads = options.threads,
                         .log = log_for(options),
                         .gpu = gpu_options(options)};
  if (options.isa != ONNXPLAN_ISA_BEST)
    result.isa = static_cast<kernels::Isa>(options.isa - ONNXPLAN_ISA_SCALAR);
  return result;
}

// The executor checks the rest.
Tensor checked_tensor(const onnxplan_tensor& given) {
  require(is_element_type(given.type), "{} is no element type", given.type);
  require(given.rank >= 0, "the rank is {}", given.rank);
  Tensor tensor{static_cast<ElementType>(given.type), Extents(static_cast<size_t>(given.rank)), given.data};
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    tensor.extents[axis] = (&not_null(given.shape, "shape"))[axis];
    require(tensor.extents[axis] >= 0, "axis {} has the size {}", axis, tensor.extents[axis]);
  }
  require(given.bytes == tensor.bytes(), "{}{} takes {} bytes, but the data has {}", tensor.element,
          tensor.extents, tensor.bytes(), given.bytes);
  return tensor;
}

}  // namespace

struct onnxplan_executor {
  onnxplan_executor(const std::shared_ptr<const Plan>& plan, const onnxplan_executor_options& given)
      : options(given),
        executor(plan->program(), executor_options(options), plan),
        output_shapes(plan->program().outputs.size()) {}

  onnxplan_executor_options options;
  Executor executor;
  std::vector<Extents> output_shapes;  // What the tensors that were handed out point to.
};

onnxplan_status onnxplan_executor_create(const onnxplan_plan* plan, const onnxplan_executor_options* options,
                                         onnxplan_executor** executor) {
  return guarded([&] {
    constexpr uint64_t kFlags = ONNXPLAN_EXECUTOR_NO_FALLBACK | ONNXPLAN_EXECUTOR_VERBOSE;
    not_null(executor, "executor") = nullptr;
    *executor = new onnxplan_executor(not_null(plan, "plan").plan, read_options(options, kFlags));
  });
}

void onnxplan_executor_destroy(onnxplan_executor* executor) { delete executor; }

onnxplan_status onnxplan_executor_set_input(onnxplan_executor* executor, size_t index,
                                            const onnxplan_tensor* tensor) {
  return guarded([&] {
    const Tensor input = with_context([&] { return text("input {}", index); },
                                      [&] { return checked_tensor(not_null(tensor, "tensor")); });
    not_null(executor, "executor").executor.set_input(index, input);
  });
}

onnxplan_status onnxplan_executor_bind_output(onnxplan_executor* executor, size_t index, void* data,
                                              size_t capacity) {
  return guarded([&] {
    const std::span memory(static_cast<std::byte*>(data), data != nullptr ? capacity : 0);
    not_null(executor, "executor").executor.bind_output(index, memory);
  });
}

onnxplan_status onnxplan_executor_prepare(onnxplan_executor* executor) {
  return guarded([&] {
    require(not_null(executor, "executor").executor.prepare(),
            "an input with a dynamic shape is not set yet");
  });
}

onnxplan_status onnxplan_executor_run(onnxplan_executor* executor) {
  return guarded([&] { not_null(executor, "executor").executor.run(); });
}

onnxplan_status onnxplan_executor_output(onnxplan_executor* executor, size_t index, onnxplan_tensor* tensor) {
  return guarded([&] {
    const Tensor output = not_null(executor, "executor").executor.output(index);
    executor->output_shapes[index] = output.extents;
    not_null(tensor, "tensor") = {.type = static_cast<onnxplan_type>(output.element),
                                  .rank = static_cast<int32_t>(output.rank()),
                                  .shape = executor->output_shapes[index].data(),
                                  .data = output.data,
                                  .bytes = output.bytes()};
  });
}

onnxplan_target onnxplan_executor_target(const onnxplan_executor* executor) {
  return executor ? static_cast<onnxplan_target>(executor->executor.target()) : ONNXPLAN_TARGET_CPU;
}

onnxplan_isa onnxplan_executor_isa(const onnxplan_executor* executor) {
  return executor ? static_cast<onnxplan_isa>(executor->executor.isa()) + ONNXPLAN_ISA_SCALAR
                  : ONNXPLAN_ISA_BEST;
}

size_t onnxplan_executor_threads(const onnxplan_executor* executor) {
  return executor ? executor->executor.threads() : 0;
}

size_t onnxplan_executor_arena_bytes(const onnxplan_executor* executor) {
  return executor ? executor->executor.arena_bytes() : 0;
}
