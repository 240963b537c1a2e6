#include <doctest/doctest.h>

#include <array>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/indexing/selection.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/transpose.h"
#include "tests/runtime/program_sketch.h"

namespace onnxplan::test {
namespace {

using enum ElementType;
using Numbers = std::vector<float>;

bool fails_with(std::string_view words, auto&& work) {
  try {
    work();
  } catch (const Error& error) {
    return std::string_view(error.what()).find(words) != std::string_view::npos;
  }
  return false;
}

TEST_CASE("recent shapes are prepared once, and shape arithmetic never runs") {
  ProgramSketch sketch;
  const ValueId x = sketch.input(kF32);
  const ValueId twice =
      sketch.step(ops::Binary{}, {sketch.step(ops::ShapeOf{}, {x}), sketch.step(ops::ShapeOf{}, {x})});
  const Program program = sketch.finish({sketch.step(kNegate, {x}), twice});
  Tally tally;
  Executor executor(program, tally.options());
  executor.set_observer(&tally);
  const Numbers numbers = {1, 2, 3};
  for (const int64_t length : {1, 3, 1, 3, 2, 1}) {
    executor.set_input(0, tensor_of({length}, numbers));
    executor.run();
    CHECK(executor.output(0).get<float>(length - 1) == -numbers[length - 1]);
    CHECK(executor.output(1).get<int64_t>(0) == 2 * length);
  }
  CHECK(tally.prepared == 3);
  CHECK(tally.ran == 6);
}

TEST_CASE("a shape may be computed from an input's elements") {
  ProgramSketch sketch;
  const ValueId x = sketch.step(kNegate, {sketch.input(kF32)});
  const ValueId shape = sketch.step(ops::Binary{}, {sketch.input(kI64), sketch.integers({1})});
  const Program program = sketch.finish({sketch.step(ops::Expand{}, {x, shape})});
  Executor executor(program);
  const Numbers numbers = {5};
  int64_t length = 0;
  executor.set_input(0, tensor_of({1}, numbers));
  executor.set_input(1, {kI64, {1}, &length});
  for (const int64_t next : {2, -1, 40, 2}) {
    length = next;
    executor.run();
    CHECK(numbers_in(executor.output(0)) == Numbers(next + 1, -5));
  }
}

TEST_CASE("sizes that depend on data change from run to run") {
  ProgramSketch sketch;
  const ValueId x = sketch.input(kF32);
  const ValueId negated = sketch.step(kNegate, {x});
  const Program program =
      sketch.finish({sketch.step(ops::Gather{}, {negated, sketch.step(ops::NonZero{}, {x})})});
  Executor executor(program);
  for (const auto& [given, expected] :
       {std::pair{Numbers{0, 7, 0}, Numbers{-7}}, {{0, 0, 0}, {}}, {{1, 2, 3}, {-1, -2, -3}}}) {
    executor.set_input(0, tensor_of({3}, given));
    executor.run();
    CHECK(numbers_in(executor.output(0)) == expected);
  }
}

TEST_CASE("outputs may be fed back as inputs") {
  ProgramSketch sketch;
  const ValueId older = sketch.input(kF32);
  const ValueId newer = sketch.input(kF32);
  const Program program = sketch.finish({newer, sketch.step(ops::Binary{}, {older, newer})});
  Executor executor(program);
  const Numbers one = {1};
  executor.set_input(0, tensor_of({1}, one));
  executor.set_input(1, tensor_of({1}, one));
  for (const float fibonacci : {2.0F, 3.0F, 5.0F, 8.0F, 13.0F}) {
    executor.run();
    CHECK(executor.output(1).get<float>(0) == fibonacci);
    executor.set_input(0, executor.output(0));
    executor.set_input(1, executor.output(1));
  }
}

TEST_CASE("an executor works again after each kind of error") {
  ProgramSketch sketch;
  const ValueId x = sketch.input(kF32, Shape{Dim::unknown(), 1});
  const Program program = sketch.finish({sketch.step(ops::Gather{}, {x, sketch.input(kI64)})});
  Executor executor(program);
  const Numbers numbers = {4, 5};
  int64_t index = 2;
  float result = 0;

  CHECK(fails_with("expects f32[?, 1], but got f32[2]",
                   [&] { executor.set_input(0, tensor_of({2}, numbers)); }));
  executor.set_input(0, tensor_of({2, 1}, numbers));
  CHECK(fails_with("has not been set", [&] { executor.run(); }));
  executor.set_input(1, {kI64, {}, &index});
  CHECK(fails_with("Gather", [&] { executor.run(); }));
  CHECK(fails_with("no outputs", [&] { executor.output(0); }));

  index = 1;
  executor.bind_output(0, std::as_writable_bytes(std::span(&result, 1)).first(3));
  CHECK(fails_with("the buffer bound to it has 3", [&] { executor.run(); }));
  executor.bind_output(0, std::as_writable_bytes(std::span(&result, 1)));
  executor.run();
  CHECK(result == 5);
}

TEST_CASE("a tensor past the limit is refused before any memory is taken") {
  ProgramSketch sketch;
  const ValueId huge =
      sketch.step(ops::Expand{}, {sketch.input(kF32, Shape{1}), sketch.integers({1 << 20, 1 << 20})});
  const Program program = sketch.finish({huge});
  CHECK(fails_with("tensor size limit", [&] { Executor(program).prepare(); }));
}

TEST_CASE("an output may be bound onto an input, but not onto another output or the arena") {
  ProgramSketch sketch;
  const ValueId x = sketch.input(ElementType::kF32);
  const ValueId negated = sketch.step(ops::Unary{{ops::UnaryFunction::kNeg}}, {x});
  const ValueId doubled = sketch.step(ops::Binary{}, {x, x});
  const Program program = sketch.finish({negated, sketch.step(ops::Binary{}, {doubled, x})});
  Executor executor(program);
  alignas(kAlignment) std::array<float, 64> memory{1, 2};
  const auto from = [&](size_t first) { return std::as_writable_bytes(std::span(memory).subspan(first)); };
  executor.set_input(0, {ElementType::kF32, {2}, memory.data()});
  executor.bind_output(0, from(0));
  executor.bind_output(1, from(2));
  executor.run();
  CHECK(std::ranges::equal(std::span(memory).first(4), std::array{-1, -2, 3, 6}));

  executor.bind_output(1, from(1));
  CHECK_THROWS_WITH(executor.run(), "the buffers for the outputs 'y' and 'y' overlap");
  executor.bind_output(1, from(16));
  executor.set_arena(from(16));
  CHECK_THROWS_WITH(executor.run(), "the buffer for output 'y' overlaps the arena");
}

}  // namespace
}  // namespace onnxplan::test
