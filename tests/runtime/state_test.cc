#include <doctest/doctest.h>

#include "runtime/ops/control/control_flow.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/plan/check_program.h"
#include "tests/runtime/program_sketch.h"

namespace onnxplan::test {
namespace {

using enum ElementType;
using Numbers = std::vector<float>;

const Dim kAny = Dim::unknown();

// x, total -> total + x, which is the next total.
Program running_total(ProgramSketch& sketch, const Shape& x_shape, const std::optional<Shape>& total_shape) {
  const ValueId x = sketch.input(kF32, x_shape);
  Program program = sketch.finish({sketch.step(ops::Binary{}, {x, sketch.input(kF32, total_shape)})});
  program.states = {{.output = 0, .input = 1}};
  return program;
}

Numbers run_on(Executor& executor, const Extents& extents, const Numbers& x) {
  executor.set_input(0, tensor_of(extents, x));
  executor.run();
  return numbers_in(executor.output(0));
}

TEST_CASE("a state starts as zeros, follows the runs, and can be set and reset") {
  ProgramSketch sketch;
  const Program program = running_total(sketch, {2}, Shape{2});
  Executor executor(program);
  Numbers bound(2);
  SUBCASE("in the executor's memory") {}
  SUBCASE("in the caller's") { executor.bind_output(0, std::as_writable_bytes(std::span(bound))); }
  CHECK(run_on(executor, {2}, {1, 2}) == Numbers{1, 2});
  bound = {-1, -1};
  CHECK(run_on(executor, {2}, {1, 2}) == Numbers{2, 4});
  CHECK(run_on(executor, {2}, {1, 2}) == Numbers{3, 6});
  CHECK(numbers_in(executor.state(1)) == Numbers{3, 6});

  executor.set_input(1, tensor_of({2}, {10, 20}));
  CHECK(numbers_in(executor.output(0)) == Numbers{3, 6});
  CHECK(run_on(executor, {2}, {1, 2}) == Numbers{11, 22});
  CHECK(run_on(executor, {2}, {1, 2}) == Numbers{12, 24});
  executor.reset_state();
  CHECK(run_on(executor, {2}, {1, 2}) == Numbers{1, 2});
}

TEST_CASE("a state's batch follows the inputs at each start") {
  ProgramSketch sketch;
  const Program program = running_total(sketch, {kAny, 1}, Shape{2, kAny, 1});
  Executor executor(program);
  for (const int64_t batch : {3, 1, 2}) {
    const Numbers x(static_cast<size_t>(batch), 1);
    executor.reset_state();
    executor.set_input(0, tensor_of({batch, 1}, x));
    CHECK(executor.state(1).extents == Extents{2, batch, 1});
    executor.run();
    CHECK(run_on(executor, {batch, 1}, x) == Numbers(2 * x.size(), 2));
  }
}

TEST_CASE("a state's batch need not lead the input") {
  ProgramSketch sketch;
  const ValueId x = sketch.step(ops::Transpose{{1, 0}}, {sketch.input(kF32, Shape{kAny, kAny})});
  Program program = sketch.finish({sketch.step(ops::Binary{}, {x, sketch.input(kF32, Shape{kAny, 2})})});
  program.states = {{.output = 0, .input = 1}};
  Executor executor(program);
  CHECK(run_on(executor, {2, 3}, {1, 2, 3, 4, 5, 6}) == Numbers{1, 4, 2, 5, 3, 6});
}

TEST_CASE("a cache that the model appends to grows from empty") {
  ProgramSketch body;
  const ValueId past = body.input(kF32);
  const Program append = body.finish({body.step(ops::Concat{.axis = 1}, {past, body.input(kF32)})});
  ProgramSketch sketch;
  const ValueId x = sketch.input(kF32, Shape{kAny, kAny});
  const ValueId cache = sketch.input(kF32, Shape{kAny, kAny});
  ValueId longer = kNoValue;
  SUBCASE("directly") { longer = sketch.step(ops::Concat{.axis = 1}, {cache, x}); }
  SUBCASE("in a branch") {
    const ValueId yes = sketch.step(ops::Cast{kBool}, {sketch.integers({1})});
    longer = sketch.step(ops::If{}, {yes, cache, x}, 1, {append, append})[0];
  }
  Program program = sketch.finish({longer});
  program.states = {{.output = 0, .input = 1}};

  Executor executor(program);
  CHECK(run_on(executor, {2, 2}, {1, 2, 5, 6}) == Numbers{1, 2, 5, 6});
  CHECK(run_on(executor, {2, 1}, {3, 7}) == Numbers{1, 2, 3, 5, 6, 7});
  CHECK(run_on(executor, {2, 1}, {4, 8}) == Numbers{1, 2, 3, 4, 5, 6, 7, 8});
  executor.reset_state();
  CHECK(run_on(executor, {1, 1}, {9}) == Numbers{9});
}

TEST_CASE("states may pass through, change places, and share an output") {
  ProgramSketch sketch;
  const ValueId x = sketch.input(kF32, Shape{1});
  const ValueId last = sketch.input(kF32, Shape{1});
  const ValueId before_last = sketch.input(kF32, Shape{1});
  const ValueId last_again = sketch.input(kF32, Shape{1});
  Program program = sketch.finish({sketch.step(ops::Concat{}, {last, before_last, last_again}), x, last});
  program.states = {{.output = 1, .input = 1}, {.output = 2, .input = 2}, {.output = 1, .input = 3}};
  Executor executor(program);
  CHECK(run_on(executor, {1}, {1}) == Numbers{0, 0, 0});
  CHECK(run_on(executor, {1}, {2}) == Numbers{1, 0, 1});
  CHECK(run_on(executor, {1}, {3}) == Numbers{2, 1, 2});
  CHECK(run_on(executor, {1}, {4}) == Numbers{3, 2, 3});
}

TEST_CASE("a run that fails or is cancelled after writing the state leaves it as it was") {
  ProgramSketch sketch;
  const ValueId x = sketch.input(kF32, Shape{1});
  const ValueId total = sketch.step(ops::Binary{}, {x, sketch.input(kF32, Shape{1})});
  Program program = sketch.finish({total, sketch.step(ops::Gather{}, {total, sketch.input(kI64, Shape{1})})});
  program.states = {{.output = 0, .input = 1}};
  Executor executor(program);
  int64_t index = 0;
  executor.set_input(2, {kI64, {1}, &index});
  CHECK(run_on(executor, {1}, {1}) == Numbers{1});

  index = 5;
  CHECK_THROWS_AS(run_on(executor, {1}, {100}), Error);
  index = 0;
  struct Canceller final : Observer {
    Executor* executor = nullptr;
    void before(const Call& /*call*/) override {}
    void after(const Call& call) override {
      if (call.step().op<ops::Gather>() != nullptr) CHECK(executor->cancel());
    }
  } canceller;
  canceller.executor = &executor;
  executor.set_observer(&canceller);
  CHECK_THROWS_WITH(run_on(executor, {1}, {100}), "the run was cancelled");
  executor.set_observer(nullptr);
  CHECK(!executor.cancel());
  CHECK(run_on(executor, {1}, {1}) == Numbers{2});
}

TEST_CASE("a state that cannot start or go on is named") {
  ProgramSketch sketch;
  SUBCASE("no rank") {
    const Program program = running_total(sketch, {1}, std::nullopt);
    Executor executor(program);
    CHECK(!executor.prepare());
    CHECK_THROWS_WITH(run_on(executor, {1}, {1}), doctest::Contains("must be set before the first run"));
    executor.set_input(1, tensor_of({}, {5}));
    CHECK(run_on(executor, {1}, {1}) == Numbers{6});
  }
  SUBCASE("an output that does not fit") {
    const Program program = running_total(sketch, {kAny}, Shape{1});
    Executor executor(program);
    CHECK_THROWS_WITH(run_on(executor, {2}, {1, 2}), doctest::Contains("expects f32[1], but the output"));
    CHECK(run_on(executor, {1}, {1}) == Numbers{1});
  }
}

TEST_CASE("ties are checked at load") {
  ProgramSketch sketch;
  const ValueId two = sketch.input(kF32, Shape{2});
  const ValueId three = sketch.input(kF32, Shape{3});
  Program program = sketch.finish({two, three, sketch.input(kI32, Shape{2})});
  const auto check = [&](std::vector<StateTie> states) {
    program.states = std::move(states);
    check_program(program);
  };
  CHECK_NOTHROW(check({{0, 0}, {1, 1}}));
  CHECK_THROWS_WITH(check({{3, 0}}), doctest::Contains("the plan has 3 outputs"));
  CHECK_THROWS_WITH(check({{0, 3}}), doctest::Contains("and 3 inputs"));
  CHECK_THROWS_WITH(check({{1, 0}}), doctest::Contains("is f32[3], so it cannot be the state"));
  CHECK_THROWS_WITH(check({{2, 0}}), doctest::Contains("is i32[2], so it cannot be the state"));
  CHECK_THROWS_WITH(check({{0, 0}, {0, 0}}), doctest::Contains("tied to two outputs"));
}

}  // namespace
}  // namespace onnxplan::test
