#include "tests/runtime/program_sketch.h"

#include "runtime/plan/check_program.h"

namespace onnxplan::test {

ValueId ProgramSketch::add(const PlanValue& value) {
  program_.values.push_back(value);
  return static_cast<ValueId>(program_.values.size() - 1);
}

ValueId ProgramSketch::input(ElementType element, std::optional<Shape> shape) {
  return program_.inputs.emplace_back(add({.name = "x", .type = {element, shape}}));
}

ValueId ProgramSketch::integers(std::vector<int64_t> numbers) {
  const Shape shape{std::ssize(numbers)};
  return add({.type = {ElementType::kI64, shape}, .data = integers_.emplace_back(std::move(numbers)).data()});
}

ValueId ProgramSketch::reals(const Extents& extents, std::vector<float> numbers) {
  return add({.type = {ElementType::kF32, Shape::from(extents)},
              .data = reals_.emplace_back(std::move(numbers)).data()});
}

std::vector<ValueId> ProgramSketch::step(const Op& op, std::vector<ValueId> inputs, size_t outputs,
                                         std::vector<Program> bodies) {
  Step step{.op = op,
            .inputs = std::move(inputs),
            .hints = {.sub_tensors = true, .in_place = true},
            .bodies = std::move(bodies)};
  while (step.outputs.size() < outputs) step.outputs.push_back(add({}));
  return program_.steps.emplace_back(std::move(step)).outputs;
}

Program ProgramSketch::finish(const std::vector<ValueId>& outputs) {
  program_.outputs = outputs;
  program_.output_names.assign(outputs.size(), "y");
  check_program(program_);
  return program_;
}

std::vector<float> numbers_in(const Tensor& tensor) {
  std::vector<float> numbers(tensor.size());
  tensor.read(0, std::span(numbers));
  return numbers;
}

ExecutorOptions Tally::options() {
  const auto count = [](void* tally, Log::Level, const char*) { ++static_cast<Tally*>(tally)->prepared; };
  return {.threads = 1, .log = {.callback = count, .user = this, .threshold = Log::Level::kDebug}};
}

}  // namespace onnxplan::test
