#include "tools/run/watch.h"

#include <cstring>
#include <deque>
#include <set>

#include "runtime/tensor/strides.h"
#include "tools/measure/widening.h"
#include "tools/run/outputs.h"

namespace onnxplan::tools {
namespace {

using Watcher = std::function<void(const Tensor&)>;

// No plan holds this operator. As a step of its own, it makes any back end store the value and bring it to
// the host. It hands its input on, since an executor drops unread steps.
struct Tap {
  static constexpr Signature kSignature{.name = "Tap"};
  static constexpr Traits kTraits{Role::kRandom, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  const Watcher* watcher = nullptr;

  void infer(Operands in, Results out) const { out[0] = in[0].type(); }
  void run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
    (*watcher)(in[0]);
    std::memcpy(out[0].mutable_address(), in[0].data, in[0].bytes());
  }
};

Array untransposed(const Tensor& stored, const Axes& axes) {
  require(axes.size() == stored.rank(), "{} cannot have {} transposed axes", stored.type(), axes.size());
  const Strides dense = dense_strides(stored.extents);
  Extents extents(axes.size());
  Strides strides(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    extents[axes[axis]] = stored.extents[axis];
    strides[axes[axis]] = dense[axis];
  }
  Array result(stored.element, extents);
  copy_strided(size_of(stored.element), extents, stored.data, strides, result.mutable_address(),
               dense_strides(extents));
  return result;
}

void clear_half_marks(Program& program) {
  for (Step& step : program.steps) {
    step.hints.half = false;
    for (Program& body : step.bodies) clear_half_marks(body);
  }
}

class Taps {
 public:
  explicit Taps(const std::function<void(const Sighting&)>& see) : see_(see) {}

  // A step writes a new value in place of each named one, and a tap then writes the named one.
  void add_to(Program& program) {
    for (Step& step : std::exchange(program.steps, {})) {
      for (Program& body : step.bodies) add_to(body);
      std::vector<Step> taps;
      for (ValueId& output : step.outputs) {
        const PlanValue value = program.value(output);
        if (value.name.empty()) continue;
        const ValueId named = std::exchange(output, static_cast<ValueId>(program.values.size()));
        program.values.push_back(value);
        watchers_.emplace_back(
            [this, value, op = step.op.label()](const Tensor& tensor) { show(value, op, tensor); });
        taps.push_back(
            {.op = Tap{&watchers_.back()}, .name = value.name, .inputs = {output}, .outputs = {named}});
      }
      program.steps.push_back(std::move(step));
      program.steps.insert(program.steps.end(), taps.begin(), taps.end());
    }
  }

  void pass_over(std::string_view name) { seen_.insert(name); }

 private:
  void show(const PlanValue& value, std::string_view op, Tensor tensor) {
    if (!seen_.insert(value.name).second) return;
    std::optional<Array> turned;
    if (!value.transposed_by.empty()) tensor = turned.emplace(untransposed(tensor, value.transposed_by));
    tensor.quantization = &value.type.quantization;
    see_({Sighting::Role::kLayer, value.name, op, tensor});
  }

  const std::function<void(const Sighting&)>& see_;
  std::deque<Watcher> watchers_;
  std::set<std::string_view> seen_;
};

}  // namespace

void watch_run(const Program& program, const ExecutorOptions& options, const InputData& inputs,
               const std::function<void(const Sighting&)>& see) {
  Executor ordinary(program, options);
  note_if_widened(ordinary);
  const bool began_in_half = ordinary.computes_in_half();
  inputs.give_to(ordinary);
  ordinary.run();

  Taps taps(see);
  for (size_t index = 0; index < inputs.arrays.size(); ++index) {
    const std::string_view name = program.value(program.inputs[index]).name;
    taps.pass_over(name);
    if (inputs.arrays[index]) see({Sighting::Role::kInput, name, {}, *inputs.arrays[index]});
  }
  Program tapped = program;
  // If the run had to start again in fp32, its first attempt is not the one to show.
  if (began_in_half && !ordinary.computes_in_half()) clear_half_marks(tapped);
  taps.add_to(tapped);
  ExecutorOptions silent = options;
  silent.log = {};
  Executor watched(tapped, silent);
  inputs.give_to(watched);
  watched.run();

  const std::vector<Tensor> outputs = outputs_of(program, ordinary);
  for (size_t index = 0; index < outputs.size(); ++index)
    see({Sighting::Role::kOutput, program.output_names[index], {}, outputs[index]});
}

Array dequantized(const Tensor& tensor) {
  Array result = converted(tensor, ElementType::kF32);
  const Quantization& numbers = *tensor.quantization;
  for (float& value : result.mutable_view<float>())
    value = (value - static_cast<float>(numbers.zero_point())) * numbers.scale();
  return result;
}

}  // namespace onnxplan::tools
