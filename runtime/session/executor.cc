#include "runtime/session/executor.h"

#include <algorithm>
#include <cstring>

#include "runtime/os/float_mode.h"
#include "runtime/plan/annotations.h"
#include "runtime/session/cache.h"
#include "runtime/session/engine.h"
#include "runtime/session/gpu_ports.h"
#include "runtime/session/states.h"
#include "runtime/tensor/size_limit.h"

namespace onnxplan {
namespace {

using Bytes = std::span<const std::byte>;

Bytes bytes_of(const Tensor& tensor) { return {static_cast<const std::byte*>(tensor.data), tensor.bytes()}; }

bool overlap(Bytes a, Bytes b) {
  const auto distance = [](Bytes from, Bytes to) {
    return reinterpret_cast<uintptr_t>(to.data()) - reinterpret_cast<uintptr_t>(from.data());
  };
  return !a.empty() && !b.empty() && (distance(a, b) < a.size() || distance(b, a) < b.size());
}

}  // namespace

std::string_view to_string(Target target) {
  constexpr std::string_view kNames[] = {"cpu", "neon", "cl", "gles"};
  return kNames[static_cast<size_t>(target)];
}

struct Executor::State {
  State(const Program& program, const ExecutorOptions& options)
      : program(program),
        outputs(program.outputs.size()),
        is_taken(outputs.size()),
        engine(program, options, outputs),
        environment(engine.environment()),
        inputs(program.inputs.size()),
        read(program.inputs.size()),
        copies(program.inputs.size()),
        states(program),
        gpu_inputs(program, true),
        gpu_outputs(program, false) {
    bound.reserve(outputs.size());
    if (program.cache) engine.use(cache.emplace(program));
    if (program.synthetic) options.log.write(Log::Level::kWarning, "{}", kSyntheticWarning);
  }

  const PlanValue& declared_input(size_t index) const {
    require(index < inputs.size(), "there is no input {}: the model has {}", index, inputs.size());
    return program.value(program.inputs[index]);
  }

  const PlanValue& accepting_input(size_t index, const Tensor& tensor) const {
    const PlanValue& declared = declared_input(index);
    if (!accepts(declared.type, tensor))
      invalid("input '{}' expects {}, but got {}", declared.name, declared.type, tensor.type());
    check_size(tensor.type(), environment.limits);
    return declared;
  }

  Destination& output(size_t index) {
    require(index < outputs.size(), "there is no output {}: the model has {}", index, outputs.size());
    return outputs[index];
  }

  // A streaming model's caller feeds outputs back as inputs, which this run is about to overwrite.
  Tensor safe_to_read(size_t index) {
    Tensor tensor = *inputs[index];
    const Bytes elements = bytes_of(tensor);
    const auto is_written = [&](const Destination& to) {
      return overlap(elements, {to.own.data(), to.own.size()}) || overlap(elements, to.fixed);
    };
    if (std::ranges::any_of(outputs, is_written) || overlap(elements, environment.arena.given()))
      tensor.data = std::memcpy(copies[index].reserve(elements.size()), tensor.data, elements.size());
    return tensor;
  }

  // Only the run tells how much of each buffer it writes.
  void check_bound_outputs() {
    const Bytes given = environment.arena.given();
    const Bytes arena = given.first(std::min(given.size(), environment.arena.most_expected()));
    const auto written = [&](size_t index) { return bytes_of(engine.output(index)); };
    bound.clear();
    for (size_t index = 0; index < outputs.size(); ++index) {
      if (outputs[index].fixed.empty() || written(index).empty()) continue;
      require(!overlap(written(index), arena), "the buffer for output '{}' overlaps the arena",
              outputs[index].name);
      bound.push_back(index);
    }
    // In the order of their addresses, some neighbours overlap if any two do.
    std::ranges::sort(bound, {}, [&](size_t index) { return outputs[index].fixed.data(); });
    for (size_t at = 1; at < bound.size(); ++at) {
      const auto [first, second] = std::minmax(bound[at - 1], bound[at]);
      require(!overlap(written(first), written(second)), "the buffers for the outputs '{}' and '{}' overlap",
              outputs[first].name, outputs[second].name);
    }
  }

  // Whatever needs memory begins here.
  void start_states(std::span<const std::optional<Tensor>> given) {
    environment.scratch.abandon();
    environment.tally.start_run();
    states.start(given, environment.limits, environment.tally);
    if (cache) cache->start(environment.tally);
  }

  void start_states() {
    for (size_t index = 0; index < inputs.size(); ++index)
      require(inputs[index] || states.holds(index), "input '{}' has not been set",
              declared_input(index).name);
    start_states(inputs);
  }

  void run_steps() {
    gpu_outputs.begin_run(gpu(), gpu_inputs);
    while (!engine.try_to_run(read)) {
      start_states();
      gpu_outputs.begin_run(gpu(), gpu_inputs);
    }
  }

  // Null if there is none that this process may touch.
  gpu::GpuBackend* gpu() const {
    constexpr bool kHasGpu = kernels::is_kept("gpu");
    return kHasGpu && !engine.backends().gpu_is_inherited() ? engine.backends().gpu() : nullptr;
  }

  gpu::GpuBackend& gpu_for(const GpuBuffer& buffer, ElementType element) {
    make_ready();
    if (gpu() == nullptr) unsupported("only an executor that runs on a GPU can take buffers there");
    require(buffer.offset % size_of(element) == 0, "an offset of {} is not aligned for {}", buffer.offset,
            element);
    return *gpu();
  }

  // A GPU that is lost takes a decoder's cache with it.
  void make_ready() {
    const bool loses_cache = !engine.backends().gpu_is_usable() && cache && cache->length() > 0;
    has_outputs &= engine.backends().gpu_is_usable();
    if (loses_cache) {
      states.reset();
      cache->cut(0);
      fail(Fault::kSystem, "the cache was on a GPU that is lost, and is now empty: start the sequence again");
    }
    engine.make_ready();
  }

  void finish_gpu_ports() {
    if (gpu() == nullptr || (gpu_inputs.is_empty() && gpu_outputs.is_empty())) return;
    for (size_t index = 0; index < outputs.size(); ++index) {
      if (gpu_outputs.holds(index)) gpu_outputs.deliver(index, engine.output(index).bytes(), *gpu());
    }
    gpu()->wait();
  }

  void run_in_pieces() {
    Tensor& piece = read[program.cache->ids];
    const Tensor ids = piece;
    cache->admit(ids);
    for (int64_t first = 0; first < ids.extents[1]; first += piece.extents[1]) {
      piece = cache->begin_piece(ids, first);
      run_steps();
    }
  }

  // All of a run that can fail.
  void compute() {
    has_outputs = false;
    const os::StandardFloatMode mode;
    make_ready();
    const os::Pinned pinned(engine.backends().cpu().pool.callers_core());
    const gpu::Entered entered(engine.backends().device());
    start_states();
    gpu_inputs.begin_run(gpu(), gpu_inputs);
    for (size_t index = 0; index < inputs.size(); ++index)
      read[index] = states.holds(index) ? states.value(index) : safe_to_read(index);
    cache ? run_in_pieces() : run_steps();
    check_bound_outputs();
    finish_gpu_ports();
    for (size_t index = 0; index < outputs.size(); ++index)
      states.stage(index, engine.output(index), outputs[index]);
  }

  void commit() {
    states.commit(outputs);
    if (cache) cache->commit(*inputs[program.cache->ids]);
    has_outputs = true;
    is_taken.assign(is_taken.size(), false);
  }

  void cancellable(const auto& work) {
    environment.activity.begin();
    try {
      work();
    } catch (...) {
      environment.activity.abandon();
      // A GPU may still be reading the caller's memory.
      if (engine.backends().gpu_is_usable()) environment.backend->wait();
      throw;
    }
    environment.activity.end();
  }

  const Program& program;
  std::vector<Destination> outputs;
  std::vector<bool> is_taken;
  Engine engine;
  RunEnvironment& environment;
  std::vector<std::optional<Tensor>> inputs;
  std::vector<Tensor> read;                           // What the present run takes for them.
  std::vector<std::optional<Tensor>> assumed_inputs;  // Kept, so that a warm prepare() allocates nothing.
  std::vector<Buffer> copies;
  std::vector<size_t> bound;  // The outputs in the caller's memory. Kept, so that a run allocates nothing.
  States states;
  GpuPorts gpu_inputs;
  GpuPorts gpu_outputs;
  std::optional<Cache> cache;
  bool has_outputs = false;
};

Executor::Executor(const Program& program, const ExecutorOptions& options) {
  const os::WholeFloatMode mode;  // For the workers and any driver to start in.
  state_ = std::make_unique<State>(program, options);
  for (size_t index = 0; index < program.inputs.size(); ++index) restore_default(index);
}

Executor::~Executor() {
  const os::WholeFloatMode mode;
  state_.reset();
}

void Executor::set_input(size_t index, const Tensor& tensor) {
  const PlanValue& declared = state_->accepting_input(index, tensor);
  require(tensor.data != nullptr || tensor.size() == 0, "input '{}' has no elements to read", declared.name);
  require(reinterpret_cast<uintptr_t>(tensor.data) % size_of(tensor.element) == 0,
          "input '{}' is not aligned for {}", declared.name, tensor.element);
  if (state_->states.holds(index)) {
    state_->states.set(index, tensor);
  } else {
    state_->gpu_inputs.drop(index, state_->gpu());
    state_->inputs[index] = tensor;
  }
}

bool Executor::restore_default(size_t index) {
  const Program& program = state_->program;
  if (!program.annotations || index >= program.inputs.size()) return false;
  const PlanValue& declared = state_->declared_input(index);
  const InputDefault* stored = program.annotations->default_of(declared.name);
  if (stored != nullptr) set_input(index, stored->tensor(declared.type.element));
  return stored != nullptr;
}

void Executor::set_input(size_t index, const Tensor& tensor, const GpuBuffer& buffer) {
  const PlanValue& declared = state_->accepting_input(index, tensor);
  require(!state_->states.holds(index), "input '{}' is a state, which the executor keeps itself",
          declared.name);
  gpu::GpuBackend& gpu = state_->gpu_for(buffer, tensor.element);
  const gpu::Entered entered(&gpu.device());
  state_->inputs[index] = Tensor{tensor.element, tensor.extents,
                                 state_->gpu_inputs.take(index, buffer, tensor.bytes(), gpu).data()};
}

void Executor::bind_output(size_t index, const GpuBuffer& buffer) {
  Destination& destination = state_->output(index);
  gpu::GpuBackend& gpu =
      state_->gpu_for(buffer, state_->program.value(state_->program.outputs[index]).type.element);
  const gpu::Entered entered(&gpu.device());
  destination.fixed = state_->gpu_outputs.take(index, buffer, std::nullopt, gpu);
  destination.name = state_->program.output_names[index];
  state_->has_outputs = false;
}

std::optional<Tensor> Executor::input(size_t index) const {
  if (state_->gpu_inputs.holds(index))
    unsupported("input '{}' is on the GPU, where it cannot be looked at", state_->declared_input(index).name);
  const States& states = state_->states;
  return states.holds(index) && states.has_value(index) ? states.value(index) : state_->inputs[index];
}

void Executor::bind_output(size_t index, std::span<std::byte> memory) {
  Destination& destination = state_->output(index);
  const ElementType element = state_->program.value(state_->program.outputs[index]).type.element;
  require(reinterpret_cast<uintptr_t>(memory.data()) % size_of(element) == 0,
          "the buffer for output '{}' is not aligned for {}", state_->program.output_names[index], element);
  state_->has_outputs &= !state_->gpu_outputs.holds(index);
  state_->gpu_outputs.drop(index, state_->gpu());
  destination.fixed = memory;
  destination.name = state_->program.output_names[index];
}

void Executor::set_arena(std::span<std::byte> memory) { state_->environment.arena.use(memory); }

void Executor::reset_state() {
  state_->states.reset();
  if (state_->cache) state_->cache->cut(0);
}

int64_t Executor::cache_length() const { return state_->cache ? state_->cache->length() : 0; }

void Executor::cut_cache(int64_t length) {
  require(state_->cache.has_value(), "the plan has no cache: onnxc --decoder makes one");
  length == 0 ? reset_state() : state_->cache->cut(length);
}

Tensor Executor::state(size_t input) {
  const std::string_view name = state_->declared_input(input).name;
  require(state_->states.holds(input), "input '{}' is not a state", name);
  const os::StandardFloatMode mode;
  if (!state_->states.has_value(input)) state_->start_states();
  return state_->states.value(input);
}

bool Executor::prepare() {
  const os::StandardFloatMode mode;
  state_->make_ready();
  const gpu::Entered entered(state_->engine.backends().device());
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
    state_->read[index] = states.holds(index) ? states.value(index) : *inputs[index];
  if (const std::optional<CacheValues>& cache = state_->program.cache)
    state_->read[cache->ids] = state_->cache->begin_piece(state_->read[cache->ids], 0);
  state_->engine.prepare(state_->read);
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
  require(!state_->is_taken[index], "output '{}' has been taken", state_->program.output_names[index]);
  Tensor tensor = state_->engine.output(index);
  if (state_->gpu_outputs.holds(index)) tensor.data = nullptr;
  return tensor;
}

Buffer Executor::take_output(size_t index) {
  const Tensor tensor = output(index);
  require(!state_->gpu_outputs.holds(index), "output '{}' is on the GPU",
          state_->program.output_names[index]);
  Buffer& own = state_->outputs[index].own;
  const bool is_own = tensor.data == own.data();
  Buffer taken = is_own ? std::exchange(own, Buffer()) : Buffer(tensor.bytes());
  if (!is_own) std::copy_n(tensor.address(0), tensor.bytes(), taken.data());
  state_->is_taken[index] = true;
  return taken;
}

void Executor::set_observer(Observer* observer) { state_->environment.observer = observer; }
const Program& Executor::program() const { return state_->engine.program(); }
bool Executor::computes_in_half() const { return state_->engine.computes_in_half(); }
size_t Executor::arena_bytes() const { return state_->environment.arena.most_expected(); }
size_t Executor::scratch_bytes() const { return state_->environment.scratch.capacity(); }
Target Executor::target() const { return state_->engine.backends().target(); }
Target Executor::target_of(const Step& step) const {
  const gpu::GpuBackend* gpu = state_->engine.backends().gpu();
  return gpu != nullptr && !gpu->runs_on_device(step) ? Target::kCpu : target();
}
bool Executor::gpu_has_folded(const PlanValue& value) const {
  const gpu::GpuBackend* gpu = state_->engine.backends().gpu();
  return gpu != nullptr && gpu->has_folded(value);
}
std::optional<GpuTimes> Executor::gpu_times() const {
  const gpu::GpuBackend* gpu = state_->engine.backends().gpu();
  return gpu != nullptr ? std::optional(gpu->times()) : std::nullopt;
}
const kernels::InstructionSet& Executor::isa() const {
  return kernels::largest_set_in(state_->engine.backends().cpu().features);
}
size_t Executor::threads() const { return state_->engine.backends().cpu().pool.size(); }

}  // namespace onnxplan
