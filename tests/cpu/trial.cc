#include "tests/cpu/trial.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "runtime/os/processor.h"

namespace onnxplan::cpu::test {
namespace {

using kernels::Isa;

// As a share of the largest number in the answer.
constexpr float kTolerance = 1e-5F;

size_t count_misses(const std::vector<float>& found, const std::vector<float>& expected) {
  float largest = 0;
  for (const float value : expected) largest = std::fmax(largest, std::fabs(value));
  size_t misses = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    misses += !(std::fabs(found[index] - expected[index]) <= kTolerance * largest);
  }
  return misses;
}

}  // namespace

// What an executor would do for one call: values, and memory for them. Gaps and outputs start as NaN.
class Trial::Placement {
 public:
  explicit Placement(const Trial& trial) : trial_(trial), slots_(trial.values_.size()) {
    for (size_t index = 0; index < slots_.size(); ++index) {
      const Value& value = trial.values_[index];
      Slot& slot = slots_[index];
      slot.source = {.type = value.tensor().type(),
                     .data = value.is_constant ? value.tensor().data : nullptr};
      slot.value = {.id = ValueId(index),
                    .source = &slot.source,
                    .element = value.element,
                    .extents = value.extents,
                    .known = slot.source.data,
                    .base = &slot.address};
    }
    for (const Step& step : trial.steps_) {
      PreparedStep& prepared = steps.emplace_back(PreparedStep{&step, {}, {&slots_[step.outputs[0]].value}});
      for (const ValueId id : step.inputs) {
        prepared.inputs.push_back(id == kNoValue ? nullptr : &slots_[id].value);
        if (id != kNoValue) ++slots_[id].value.readers;
      }
      slots_[step.outputs[0]].is_result = true;
    }
  }

  std::vector<float> run(Call& call, bool crowded) {
    for (Slot& slot : slots_)
      place(slot, crowded && !slot.value.is_constant() && call.accepts_pitch(slot.value) ? 3 : 0);
    Slot& out = slots_.back();
    for (const Slot& slot : slots_) {
      const bool is_free =
          !slot.is_result && !slot.value.is_constant() && slot.value.extents == out.value.extents;
      if (crowded && is_free && slot.value.pitch == out.value.pitch && call.may_overwrite(slot.value))
        out.address = slot.address;
    }
    Scratch scratch;
    call.run(scratch);

    std::vector<float> found;
    for (size_t row = 0; row < out.value.size() / out.value.row_length(); ++row) {
      const float* first = out.value.data<float>() + row * out.value.pitch;
      found.insert(found.end(), first, first + out.value.row_length());
    }
    return found;
  }

  std::vector<PreparedStep> steps;

 private:
  struct Slot {
    PlanValue source;
    PreparedValue value;
    std::vector<float> memory;
    void* address = nullptr;
    bool is_result = false;
  };

  void place(Slot& slot, int64_t gap) {
    const int64_t length = slot.value.row_length();
    const int64_t rows = int64_t(slot.value.size()) / length;
    slot.value.pitch = length + gap;
    slot.memory.assign(rows * slot.value.pitch - gap, NAN);
    slot.address = slot.memory.data();
    if (slot.is_result || slot.value.element != ElementType::kF32) return;
    const float* numbers = trial_.values_[slot.value.id].numbers.data();
    for (int64_t row = 0; row < rows; ++row)
      std::copy_n(numbers + row * length, length, &slot.memory[row * slot.value.pitch]);
  }

  const Trial& trial_;
  std::vector<Slot> slots_;
};

Tensor Trial::Value::tensor() const {
  return {element, extents,
          element == ElementType::kF32 ? static_cast<const void*>(numbers.data()) : integers.data()};
}

int Trial::input(const Extents& extents, float low) {
  Value& value = values_.emplace_back(Value{.extents = extents});
  auto state = static_cast<uint32_t>(values_.size());
  value.numbers.resize(element_count(extents));
  for (float& number : value.numbers) {
    state = state * 1664525U + 1013904223U;
    number = low + (1 - low) * float(state >> 8U) * 0x1p-24F;
  }
  return int(values_.size()) - 1;
}

int Trial::constant(const Extents& extents) {
  const int handle = input(extents);
  values_.back().is_constant = true;
  return handle;
}

int Trial::integers(const std::vector<int64_t>& values) {
  values_.push_back({ElementType::kI64, {int64_t(values.size())}, {}, values, true});
  return int(values_.size()) - 1;
}

int Trial::step(const Op& op, const std::vector<int>& inputs) {
  std::deque<TensorType> types;
  std::vector<Operand> operands(inputs.size());
  std::vector<std::optional<Tensor>> tensors(inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index] == kNoValue) continue;
    tensors[index] = values_[inputs[index]].tensor();
    operands[index] = Operand(types.emplace_back(tensors[index]->type()), tensors[index]->data);
  }
  TensorType type;
  op.infer(Operands(operands), {&type, 1});

  const int result = input(type.extents());
  const MutableTensor output(ElementType::kF32, type.extents(), values_.back().numbers.data());
  Scratch scratch;
  op.run(Inputs(tensors), Outputs(&output, 1), scratch);
  steps_.push_back({.op = op, .inputs = inputs, .outputs = {result}});
  return result;
}

void Trial::check(Lowering lowering, std::string_view method) const { check(lowering, nullptr, method); }
void Trial::check(Fusion fusion, std::string_view method) const { check(nullptr, fusion, method); }

void Trial::check(Lowering lowering, Fusion fusion, std::string_view method) const {
  for (const Isa isa : {Isa::kScalar, Isa::kAvx2, Isa::kAvx512, Isa::kNeon}) {
    if (!os::supports(isa)) continue;
    const std::string kernel = std::string(method) + " " + std::string(os::name_of(isa));
    std::vector<float> first;
    for (const size_t threads : {1, 2, 3}) {
      INFO(kernel, ", ", threads, " threads, ", to_string(steps_.back().op), " to ",
           to_string(values_.back().extents));
      CpuContext cpu(isa, threads);
      Placement placement(*this);
      const CallPtr call = fusion ? fusion(placement.steps, cpu) : lowering(placement.steps[0], cpu);
      REQUIRE(call.get() != nullptr);
      CHECK((call->kernel() == kernel || call->kernel() == method));  // A plain copy names no set.
      CHECK(call->steps().size() == steps_.size());
      const std::vector<float> found = placement.run(*call, threads == 2);
      if (threads == 1) {
        CHECK(count_misses(found, values_.back().numbers) == 0);
        first = found;
      } else {
        CHECK(found == first);
      }
    }
  }
}

}  // namespace onnxplan::cpu::test
