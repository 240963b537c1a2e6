#include <doctest/doctest.h>

#include <random>

#include "runtime/exec/arena_layout.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/reshape.h"
#include "tests/runtime/program_sketch.h"

namespace onnxplan::test {
namespace {

using Numbers = std::vector<float>;

TEST_CASE("blocks that are in use together never overlap") {
  std::mt19937 random(1);
  std::vector<Block> blocks;
  SUBCASE("with few at once") { blocks.resize(400); }
  SUBCASE("with too many at once to compare them all") { blocks.resize(3000); }
  size_t sum = 0;
  for (Block& block : blocks) {
    const size_t first = random() % 300;
    block = {.bytes = 1 + random() % 5000, .first_call = first, .last_call = first + random() % 70};
    sum += block.bytes;
  }
  const size_t total = lay_out_arena(blocks);
  CHECK(total < sum / 3);

  size_t faults = 0;
  for (const Block& a : blocks) {
    faults += a.offset % kAlignment != 0 || a.offset + a.bytes > total ? 1 : 0;
    for (const Block& b : blocks) {
      const bool together = &a != &b && a.first_call <= b.last_call && b.first_call <= a.last_call;
      faults += together && a.offset <= b.offset && b.offset < a.offset + a.bytes ? 1 : 0;
    }
  }
  CHECK(faults == 0);
}

struct Outcome {
  Numbers numbers;
  size_t calls;
  size_t arena_bytes;
};

// Runs on [[1, -2], [-3, 4]].
Outcome outcome_of(const Program& program) {
  Tally tally;
  Executor executor(program, tally.options());
  executor.set_observer(&tally);
  const Numbers x = {1, -2, -3, 4};
  executor.set_input(0, tensor_of({2, 2}, x));
  executor.run();
  CHECK(x == Numbers{1, -2, -3, 4});
  return {numbers_in(executor.output(0)), tally.ran, executor.arena_bytes()};
}

TEST_CASE("a chain of element-wise steps needs one buffer") {
  ProgramSketch sketch;
  ValueId value = sketch.input(ElementType::kF32);
  for (const ops::Unary& op : {kNegate, kRelu, kNegate, kNegate}) value = sketch.step(op, {value});
  const Outcome outcome = outcome_of(sketch.finish({value}));
  CHECK(outcome.numbers == Numbers{0, 2, 3, 0});
  CHECK(outcome.arena_bytes <= kAlignment);
}

TEST_CASE("a view is not overwritten while its source is still needed") {
  ProgramSketch sketch;
  const ValueId source = sketch.step(kNegate, {sketch.input(ElementType::kF32)});
  const ValueId view = sketch.step(ops::Reshape{}, {source, sketch.integers({1, 2, 2})});
  CHECK(outcome_of(sketch.finish({sketch.step(kAdd, {sketch.step(kRelu, {view}), source})})).numbers ==
        Numbers{-1, 4, 6, -4});
}

TEST_CASE("parts are computed inside the whole") {
  for (const int64_t axis : {0, 1}) {
    ProgramSketch sketch;
    const ValueId x = sketch.input(ElementType::kF32);
    const Outcome outcome = outcome_of(sketch.finish(
        {sketch.step(ops::Concat{axis}, {sketch.step(kRelu, {x}), sketch.step(kNegate, {x})})}));
    CHECK(outcome.numbers ==
          (axis == 0 ? Numbers{1, 0, 0, 4, -1, 2, 3, -4} : Numbers{1, 0, -1, 2, 0, 4, 3, -4}));
    CHECK(outcome.calls == 2);
    CHECK(outcome.arena_bytes == 0);
  }
}

TEST_CASE("a part that is repeated, or is the caller's, is copied") {
  ProgramSketch sketch;
  const ValueId x = sketch.input(ElementType::kF32);
  const ValueId part = sketch.step(kNegate, {x});
  CHECK(outcome_of(sketch.finish({sketch.step(ops::Concat{1}, {part, x, part})})).numbers ==
        Numbers{-1, 2, 1, -2, -1, 2, 3, -4, -3, 4, 3, -4});
}

TEST_CASE("the parts of a split are read where they lie") {
  ProgramSketch sketch;
  const auto parts = sketch.step(ops::Split{0}, {sketch.input(ElementType::kF32)}, 2);
  const Outcome outcome = outcome_of(sketch.finish({sketch.step(kAdd, {parts[0], parts[1]})}));
  CHECK(outcome.numbers == Numbers{-2, 2});
  CHECK(outcome.calls == 1);
}

}  // namespace
}  // namespace onnxplan::test
