#include "tests/fuzz/exercise.h"

#include <algorithm>
#include <cstring>

#include "runtime/plan/header.h"
#include "runtime/session/executor.h"
#include "runtime/tensor/size_limit.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/target.h"

// Null without AddressSanitizer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(const volatile void*,
                                                                                      size_t);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(const volatile void*,
                                                                                        size_t);
// NOLINTEND(readability-identifier-naming)

namespace onnxplan::fuzz {
namespace {

constexpr size_t kArenaBytes = size_t{2} << 20;
constexpr double kMostOperations = 2e7;

void set_open(const void* memory, size_t bytes, bool is_open) {
  const auto change = is_open ? __asan_unpoison_memory_region : __asan_poison_memory_region;
  if (change != nullptr) change(memory, bytes);
}

// Opens only a call's own values in the arena, and stops a run that would take long.
class Warden final : public Observer {
 public:
  explicit Warden(const Buffer& arena) : arena_(arena) {}

  void start_run() {
    set_open(arena_.data(), arena_.size(), false);
    operations_ = 0;
  }
  void before(const Call& call) override {
    operations_ += cost_of(call);
    require(operations_ < kMostOperations, "the run is too long to fuzz");
    set_values_open(call, true);
  }
  void after(const Call& call) override { set_values_open(call, false); }

 private:
  static double cost_of(const Call& call) {
    const auto elements = [](const std::vector<PreparedValue*>& values) {
      double count = 0;
      for (const PreparedValue* value : values) count += value ? static_cast<double>(value->size()) : 0;
      return count;
    };
    const double in = elements(call.step().inputs);
    const double out = elements(call.step().outputs);
    // A reference kernel states no cost, and some meet every input with every output.
    return call.operations() / 8 + 8 * (in + out) + (call.kernel() == kReferenceKernel ? in * out / 4 : 0);
  }

  void set_values_open(const Call& call, bool is_open) const {
    for (const PreparedStep& step : call.steps()) {
      for (const auto* values : {&step.inputs, &step.outputs}) {
        for (const PreparedValue* value : *values) {
          if (lies_in_arena(value)) set_rows_open(*value, is_open);
        }
      }
    }
  }

  bool lies_in_arena(const PreparedValue* value) const {
    return value != nullptr && value->base != nullptr && *value->base == arena_.data();
  }

  static void set_rows_open(const PreparedValue& value, bool is_open) {
    const size_t rows = value.is_dense() ? 1 : value.size() / static_cast<size_t>(value.row_length());
    const size_t pitch = static_cast<size_t>(value.pitch) * size_of(value.element);
    for (size_t row = 0; row < rows; ++row)
      set_open(value.data() + row * pitch, value.bytes() / rows, is_open);
  }

  const Buffer& arena_;
  double operations_ = 0;
};

// In a plan, a read past one constant would land unseen in the next.
void separate_constants(Program& program, std::vector<Buffer>& memory) {
  for (PlanValue& value : program.values) {
    if (!value.is_constant()) continue;
    const ElementType element = value.stored_as_half ? ElementType::kF16 : value.type.element;
    const Buffer& copy = memory.emplace_back(value.packing.stored_bytes(element, value.type.extents()));
    value.data = std::memcpy(copy.data(), value.data, copy.size());
  }
  for (Step& step : program.steps) {
    for (Program& body : step.bodies) separate_constants(body, memory);
  }
}

// Dynamic axes mostly share one size, as a batch does.
Extents extents_for(const TensorType& type, int64_t usual, Dice& dice) {
  Extents extents;
  for (const Dim dim : type.shape.value_or(Shape(dice.below(5), Dim::unknown())))
    extents.push_back(dim.number_or(dice.one_in(6) ? static_cast<int64_t>(dice.below(20)) : usual));
  return extents;
}

// A short pattern, repeated. Mostly its integers are valid as indices.
void fill(const MutableTensor& tensor, Dice& dice) {
  const bool is_wild = dice.one_in(3);
  const size_t period = std::min<size_t>(tensor.size(), 37);
  for (size_t at = 0; at < period; ++at) {
    if (is_float(tensor.element)) {
      tensor.set(at, is_wild ? dice.real() : static_cast<float>(dice.below(16)) / 8);
    } else {
      tensor.set(at, is_wild ? dice.integer(0) : static_cast<int64_t>(dice.below(2)));
    }
  }
  for (size_t done = period; done < tensor.size(); done *= 2) {
    std::memcpy(tensor.mutable_address(done), tensor.data,
                std::min(done, tensor.size() - done) * size_of(tensor.element));
  }
}

void set_inputs(const Program& program, Executor& executor, std::vector<Buffer>& memory, Dice& dice) {
  const auto usual = static_cast<int64_t>(dice.below(5));
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    if (std::ranges::count(program.states, index, &StateTie::input) != 0 && !dice.one_in(4)) continue;
    const TensorType& type = program.value(program.inputs[index]).type;
    MutableTensor input(type.element, extents_for(type, usual, dice), nullptr);
    check_size(input.type(), kSmallLimits);
    input.data = memory.emplace_back(input.bytes()).data();
    fill(input, dice);
    executor.set_input(index, input);
  }
}

ExecutorOptions options_from(Dice& dice) {
  return {.isa = &kernels::kInstructionSets[dice.below(std::size(kernels::kInstructionSets))],
          .reference_kernels = dice.one_in(4),
          .threads = dice.one_in(16) ? 3U : 1U,
          .caches = os::Caches{64, size_t{64} << dice.below(12)},  // So that small tensors are tiled too.
          .limits = kSmallLimits};
}

}  // namespace

void exercise(const Program& program, uint32_t seed) {
  static const Buffer arena(kArenaBytes);
  Dice dice(seed);
  std::vector<Buffer> memory;
  Program separated = program;
  separate_constants(separated, memory);
  Warden warden(arena);
  std::optional<Executor> executor;
  if (!succeeds([&] { executor.emplace(separated, options_from(dice)); })) return;
  executor->set_arena({arena.data(), arena.size()});
  executor->set_observer(&warden);

  const auto run = [&] {
    set_inputs(program, *executor, memory, dice);
    executor->run();
    for (size_t index = 0; index < program.outputs.size(); ++index) {
      const Tensor output = executor->output(index);
      checksum({output.address(0), output.bytes()});  // Reads every byte.
    }
  };
  for (int round = 0; round < 2; ++round) {
    warden.start_run();
    succeeds(run);
  }
  set_open(arena.data(), arena.size(), true);
}

}  // namespace onnxplan::fuzz
