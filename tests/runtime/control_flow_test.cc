#include "runtime/ops/control/control_flow.h"

#include <doctest/doctest.h>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/reshape.h"
#include "tests/runtime/program_sketch.h"

namespace onnxplan::test {
namespace {

using enum ElementType;
using Numbers = std::vector<float>;

TEST_CASE("the branches of an If may differ in rank") {
  ProgramSketch then_sketch;
  const Program lifts = then_sketch.finish(
      {then_sketch.step(ops::Unsqueeze{}, {then_sketch.input(kF32), then_sketch.integers({0})})});
  ProgramSketch else_sketch;
  const Program passes = else_sketch.finish({else_sketch.input(kF32)});
  ProgramSketch sketch;
  const ValueId condition = sketch.input(kBool);
  const ValueId chosen = sketch.step(ops::If{}, {condition, sketch.input(kF32)}, 1, {lifts, passes})[0];
  const Program program = sketch.finish({sketch.step(ops::Binary{}, {chosen, chosen})});

  Executor executor(program);
  const Numbers numbers = {1, 2};
  executor.set_input(1, tensor_of({2}, numbers));
  for (const bool lifted : {true, false, true}) {
    executor.set_input(0, {kBool, {}, &lifted});
    executor.run();
    CHECK(executor.output(0).extents == (lifted ? Extents{1, 2} : Extents{2}));
    CHECK(numbers_in(executor.output(0)) == Numbers{2, 4});
  }
}

// Each trip swaps two carried values, appends the capture to one of them, and scans the trip's number.
Program swapping_loop(ProgramSketch& body, ProgramSketch& sketch) {
  const ValueId trip = body.input(kI64);
  const ValueId goes_on = body.input(kBool);
  const ValueId first = body.input(kF32);
  const ValueId second = body.input(kF32);
  const ValueId longer = body.step(ops::Concat{}, {first, body.input(kF32)});
  const Program trip_program = body.finish({goes_on, second, longer, trip});
  const std::vector<ValueId> inputs = {sketch.input(kI64), kNoValue, sketch.reals({1}, {1}),
                                       sketch.reals({1}, {2}), sketch.reals({1}, {9})};
  return sketch.finish(sketch.step(ops::Loop{.carried = 2}, inputs, 3, {trip_program}));
}

TEST_CASE("carried values may swap and grow, and a loop may make no trip") {
  ProgramSketch body;
  ProgramSketch sketch;
  const Program program = swapping_loop(body, sketch);
  Executor executor(program);
  int64_t trips = 3;
  executor.set_input(0, {kI64, {}, &trips});
  executor.run();
  CHECK(numbers_in(executor.output(0)) == Numbers{2, 9});
  CHECK(numbers_in(executor.output(1)) == Numbers{1, 9, 9});
  CHECK(numbers_in(executor.output(2)) == Numbers{0, 1, 2});

  trips = 0;
  executor.run();
  CHECK(numbers_in(executor.output(0)) == Numbers{1});
  CHECK(executor.output(2).extents == Extents{0});
}

TEST_CASE("a loop stops at the trip limit") {
  ProgramSketch body;
  ProgramSketch sketch;
  const Program program = swapping_loop(body, sketch);
  Executor executor(program, {.limits = {.loop_trips = 20}});
  int64_t trips = 21;
  executor.set_input(0, {kI64, {}, &trips});
  CHECK_THROWS_WITH(executor.run(), "Loop: it is past the loop trip limit of 20");
  trips = 20;
  executor.run();
  CHECK(executor.output(2).extents == Extents{20});
}

}  // namespace
}  // namespace onnxplan::test
