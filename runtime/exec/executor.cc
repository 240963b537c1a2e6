#include "runtime/exec/executor.h"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/cpu_backend.h"
#include "runtime/exec/precision.h"
#include "runtime/exec/program_runner.h"
#include "runtime/exec/states.h"
#include "runtime/gpu/gles/devices.h"
#include "runtime/gpu/gpu_backend.h"
#include "runtime/gpu/opencl/devices.h"
#include "runtime/os/float_mode.h"
#include "runtime/os/processor.h"
#include "runtime/tensor/size_limit.h"

namespace onnxplan {
namespace {

using kernels::Isa;

constexpr size_t kMaxThreads = 1024;

void fall_back(const ExecutorOptions& options, std::string_view kind, std::string_view name) {
  if (!options.fall_back) unsupported("the {} '{}' is not available on this machine", kind, name);
  options.log.write(Log::Level::kWarning,
                    "the {} '{}' is not available on this machine; switching to cpu ({})", kind, name,
                    os::name_of(os::best_isa()));
}

// Null unless the target is a GPU that the machine has.
std::unique_ptr<gpu::GpuBackend> open_gpu(const ExecutorOptions& options, Backend& cpu) {
  if constexpr (!kernels::is_kept("gpu")) return nullptr;
  if (options.target != Target::kOpenCl && options.target != Target::kGles) return nullptr;
  const auto open = options.target == Target::kGles ? gpu::gles::open_device : gpu::opencl::open_device;
  return gpu::make_backend(open, cpu, options.gpu ? *options.gpu : GpuOptions{}, options.log);
}

Target choose_target(const ExecutorOptions& options, bool has_gpu) {
  if (has_gpu || options.target == Target::kCpu ||
      (options.target == Target::kNeon && os::supports(Isa::kNeon)))
    return options.target;
  fall_back(options, "target", to_string(options.target));
  return Target::kCpu;
}

Isa choose_isa(const ExecutorOptions& options) {
  const Isa best = os::best_isa();
  if (!options.isa) return best;
  if (os::supports(*options.isa)) return *options.isa;
  const bool same_family = (*options.isa >= Isa::kNeon) == (best >= Isa::kNeon);
  if (!same_family) fall_back(options, "instruction set", os::name_of(*options.isa));
  return best;
}

size_t choose_threads(const ExecutorOptions& options) {
  if (options.threads > kMaxThreads)
    fail(Fault::kLimit, "{} threads are past the limit of {}", options.threads, kMaxThreads);
  if (options.threads == 0) return os::big_core_count();
  // Surplus threads only cut the work smaller. Up to this many, that costs a run about a fifth at most.
  return std::min(options.threads, 2 * os::processor_count());
}

bool lies_in(const Tensor& tensor, const Buffer& buffer) {
  return reinterpret_cast<uintptr_t>(tensor.data) - reinterpret_cast<uintptr_t>(buffer.data()) <
         buffer.size();
}

}  // namespace

std::string_view to_string(Target target) {
  constexpr std::string_view kNames[] = {"cpu", "neon", "cl", "gles"};
  return kNames[static_cast<size_t>(target)];
}

struct Executor::State {
  State(const Program& planned, const ExecutorOptions& options, std::shared_ptr<const void> owner)
      : owner(std::move(owner)),
        backend(choose_isa(options), choose_threads(options), options.reference_kernels),
        gpu(open_gpu(options, backend)),
        target(choose_target(options, gpu != nullptr)),
        environment{.backend = gpu ? static_cast<Backend&>(*gpu) : backend,
                    .limits = options.limits,
                    .log = options.log},
        retyped(choose_precision(planned, environment.backend)),
        program(retyped ? retyped->program : planned),
        runner(program, environment),
        inputs(program.inputs.size()),
        copies(program.inputs.size()),
        outputs(program.outputs.size()),
        states(program) {
    for (size_t index = 0; index < outputs.size(); ++index) runner.set_destination(index, &outputs[index]);
    if (program.synthetic) options.log.write(Log::Level::kWarning, "{}", kSyntheticWarning);
  }

  gpu::Device* device() const { return gpu ? &gpu->device() : nullptr; }

  const PlanValue& declared_input(size_t index) const {
    require(index < inputs.size(), "there is no input {}: the model has {}", index, inputs.size());
    return program.value(program.inputs[index]);
  }

  Destination& output(size_t index) {
    require(index < outputs.size(), "there is no output {}: the model has {}", index, outputs.size());
    return outputs[index];
  }

  // A streaming model's caller feeds outputs back as inputs, which this run is about to overwrite.
  Tensor safe_to_read(size_t index) {
    Tensor tensor = *inputs[index];
    if (std::any_of(outputs.begin(), outputs.end(),
                    [&](const Destination& to) { return lies_in(tensor, to.own); })) {
      tensor.data = std::memcpy(copies[index].reserve(tensor.bytes()), tensor.data, tensor.bytes());
    }
    return tensor;
  }

  // Whatever needs memory begins here.
  void start_states(std::span<const std::optional<Tensor>> given) {
    environment.scratch.abandon();
    environment.tally.start_run();
    states.start(given, environment.limits, environment.tally);
  }

  void start_states() {
    for (size_t index = 0; index < inputs.size(); ++index)
      require(inputs[index] || states.holds(index), "input '{}' has not been set",
              declared_input(index).name);
    start_states(inputs);
  }

  // All of a run that can fail.
  void compute() {
    has_outputs = false;
    const os::StandardFloatMode mode;
    const gpu::Entered entered(device());
    start_states();
    for (size_t index = 0; index < inputs.size(); ++index)
      runner.set_input(index, states.holds(index) ? states.value(index) : safe_to_read(index));
    runner.run();
    for (size_t index = 0; index < outputs.size(); ++index)
      states.stage(index, runner.delivered(index), outputs[index]);
  }

  void commit() {
    states.commit(outputs);
    has_outputs = true;
  }

  void cancellable(const auto& work) {
    environment.activity.begin();
    try {
      work();
    } catch (...) {
      environment.activity.abandon();
      environment.backend.wait();  // A GPU may still be reading the caller's memory.
      throw;
    }
    environment.activity.end();
  }

  std::shared_ptr<const void> owner;
  cpu::CpuBackend backend;
  std::unique_ptr<gpu::GpuBackend> gpu;
  Target target;
  RunEnvironment environment;
  std::unique_ptr<RetypedProgram> retyped;
  const Program& program;
  ProgramRunner runner;
  std::vector<std::optional<Tensor>> inputs;
  std::vector<std::optional<Tensor>> assumed_inputs;  // Kept, so that a warm prepare() allocates nothing.
  std::vector<Buffer> copies;
  std::vector<Destination> outputs;
  States states;
  bool has_outputs = false;
};

Executor::Executor(const Program& program, const ExecutorOptions& options,
                   std::shared_ptr<const void> owner) {
  const os::WholeFloatMode mode;  // For the workers and any driver to start in.
  state_ = std::make_unique<State>(program, options, std::move(owner));
}

Executor::~Executor() {
  const os::WholeFloatMode mode;
  state_.reset();
}

void Executor::set_input(size_t index, const Tensor& tensor) {
  const PlanValue& declared = state_->declared_input(index);
  if (!accepts(declared.type, tensor))
    invalid("input '{}' expects {}, but got {}", declared.name, declared.type, tensor.type());
  check_size(tensor.type(), state_->environment.limits);
  require(tensor.data != nullptr || tensor.size() == 0, "input '{}' has no elements to read", declared.name);
  require(reinterpret_cast<uintptr_t>(tensor.data) % size_of(tensor.element) == 0,
          "input '{}' is not aligned for {}", declared.name, tensor.element);
  if (state_->states.holds(index)) {
    state_->states.set(index, tensor);
  } else {
    state_->inputs[index] = tensor;
  }
}

void Executor::bind_output(size_t index, std::span<std::byte> memory) {
  Destination& destination = state_->output(index);
  const ElementType element = state_->program.value(state_->program.outputs[index]).type.element;
  require(reinterpret_cast<uintptr_t>(memory.data()) % size_of(element) == 0,
          "the buffer for output '{}' is not aligned for {}", state_->program.output_names[index], element);
  destination.fixed = memory;
  destination.name = state_->program.output_names[index];
}

void Executor::set_arena(std::span<std::byte> memory) { state_->environment.arena.use(memory); }

void Executor::reset_state() { state_->states.reset(); }

Tensor Executor::state(size_t input) {
  const std::string_view name = state_->declared_input(input).name;
  require(state_->states.holds(input), "input '{}' is not a state", name);
  const os::StandardFloatMode mode;
  if (!state_->states.has_value(input)) state_->start_states();
  return state_->states.value(input);
}

bool Executor::prepare() {
  const os::StandardFloatMode mode;
  const gpu::Entered entered(state_->device());
  States& states = state_->states;
  std::vector<std::optional<Tensor>>& inputs = state_->assumed_inputs = state_->inputs;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const TensorType& declared = state_->declared_input(index).type;
    if (inputs[index] || states.holds(index)) continue;
    if (!declared.is_static()) return false;
    inputs[index] = Tensor{declared.element, declared.extents()};
  }
  if (!states.can_start()) return false;
  state_->start_states(inputs);
  for (size_t index = 0; index < inputs.size(); ++index)
    state_->runner.set_input(index, states.holds(index) ? states.value(index) : *inputs[index]);
  state_->runner.prepare();
  return true;
}

void Executor::run() {
  state_->cancellable([&] { state_->compute(); });
  state_->commit();
}

void Executor::run(Stream& stream) {
  const Activity& activity = state_->environment.activity;
  state_->cancellable([&] {
    while (stream.before_run()) {
      activity.check();
      state_->compute();
      state_->commit();
      if (!stream.after_run()) return;
      activity.check();
    }
  });
}

bool Executor::cancel() { return state_->environment.activity.cancel(); }

Tensor Executor::output(size_t index) const {
  state_->output(index);
  require(state_->has_outputs, "there are no outputs before a run has succeeded");
  return state_->runner.delivered(index);
}

void Executor::set_observer(Observer* observer) { state_->environment.observer = observer; }
const Program& Executor::program() const { return state_->program; }
size_t Executor::arena_bytes() const { return state_->environment.arena.most_expected(); }
size_t Executor::scratch_bytes() const { return state_->environment.scratch.capacity(); }
Target Executor::target() const { return state_->target; }
Target Executor::target_of(const Step& step) const {
  return state_->gpu && !state_->gpu->runs_on_device(step) ? Target::kCpu : state_->target;
}
bool Executor::gpu_has_folded(const PlanValue& value) const {
  return state_->gpu && state_->gpu->has_folded(value);
}
std::optional<GpuTimes> Executor::gpu_times() const {
  return state_->gpu ? std::optional(state_->gpu->times()) : std::nullopt;
}
Isa Executor::isa() const { return state_->backend.context().isa; }
size_t Executor::threads() const { return state_->backend.context().pool.size(); }

}  // namespace onnxplan
