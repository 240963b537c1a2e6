#include "runtime/schedule/precision.h"

#include <algorithm>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"

namespace onnxplan {
namespace {

using enum ElementType;

bool has_marks(const Program& program) {
  return std::ranges::any_of(program.values, &PlanValue::stored_as_half) ||
         std::ranges::any_of(program.steps, [](const Step& step) {
           return step.hints.half || std::ranges::any_of(step.bodies, has_marks);
         });
}

class Retyper {
 public:
  Retyper(const Program& original, const Backend* backend, RetypedProgram& whole)
      : original_(original),
        backend_(backend),
        whole_(whole),
        program_(original),
        other_width_(original.values.size(), kNoValue) {}

  Program retype() && {
    program_.steps.clear();
    for (PlanValue& value : program_.values) {
      if (std::exchange(value.stored_as_half, false)) value.type.element = kF16;
    }
    for (const Step& step : original_.steps) add(step);
    for (ValueId& output : program_.outputs) output = read_as(output, kF32);
    return std::move(program_);
  }

 private:
  void add(const Step& original) {
    Step step = original;
    const bool only_looks_up = step.hints.half && looks_up_half_table(step);
    const bool computes_in_half = step.hints.half && !only_looks_up && backend_ != nullptr &&
                                  backend_->prefers_half(original_, original);
    const bool half = only_looks_up || computes_in_half;
    whole_.computes_in_half |= computes_in_half;
    for (size_t operand = 0; operand < step.inputs.size(); ++operand)
      step.inputs[operand] =
          read_as(step.inputs[operand], half && narrows_operand(step.op, operand) ? kF16 : kF32);
    for (const ValueId output : step.outputs) {
      if (!half || !was_f32(output)) continue;
      program_.values[output].type.element = kF16;
      program_.values[output].is_narrowed = computes_in_half;
    }
    for (size_t index = 0; index < step.bodies.size(); ++index)
      step.bodies[index] = Retyper(original.bodies[index], backend_, whole_).retype();
    program_.steps.push_back(std::move(step));
  }

  // On any target, widening the rows that are read is cheaper than widening the table.
  bool looks_up_half_table(const Step& step) const {
    return step.op.as<ops::Gather>() && !step.inputs.empty() && step.inputs[0] != kNoValue &&
           original_.value(step.inputs[0]).stored_as_half;
  }

  bool was_f32(ValueId id) const { return id != kNoValue && original_.value(id).type.element == kF32; }

  ValueId read_as(ValueId id, ElementType element) {
    if (!was_f32(id) || program_.value(id).type.element == element) return id;
    ValueId& other = other_width_[id];
    if (other != kNoValue) return other;

    other = static_cast<ValueId>(program_.values.size());
    PlanValue value = program_.value(id);
    if (value.is_constant()) {
      value.data = converted(value, element);
    } else {
      program_.steps.push_back({.op = ops::Cast{element}, .inputs = {id}, .outputs = {other}});
    }
    value.type.element = element;
    value.is_narrowed = element == kF16;
    program_.values.push_back(std::move(value));
    return other;
  }

  // Panels hold elements of either width in the same order.
  const void* converted(const PlanValue& constant, ElementType to) {
    const ElementType from = constant.type.element;
    const size_t count = constant.packing.stored_bytes(from, constant.type.extents()) / size_of(from);
    const Buffer& buffer = whole_.constants.emplace_back(std::max<size_t>(count, 1) * size_of(to));
    convert(from, constant.data, to, buffer.data(), count);
    return buffer.data();
  }

  const Program& original_;
  const Backend* backend_;
  RetypedProgram& whole_;
  Program program_;
  std::vector<ValueId> other_width_;
};

}  // namespace

std::unique_ptr<RetypedProgram> choose_precision(const Program& program, const Backend* backend) {
  if (!has_marks(program)) return nullptr;
  auto retyped = std::make_unique<RetypedProgram>();
  retyped->program = Retyper(program, backend, *retyped).retype();
  return retyped;
}

}  // namespace onnxplan
