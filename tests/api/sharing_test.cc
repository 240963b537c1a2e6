// What executors share: a plan, and in turns the caller's arena.
#include <algorithm>
#include <cstdlib>
#include <latch>
#include <thread>

#include "tests/api/fixtures.h"

using namespace onnxplan;

namespace {

Floats pictures(size_t batch) {
  Floats pixels(batch * 28 * 28);
  for (size_t index = 0; index < pixels.size(); ++index)
    pixels[index] = static_cast<float>((index * batch) % 17) / 17;
  return pixels;
}

// Empty after a failure. It uses no test macro, so that any thread may call it.
Floats scores_for(Executor& executor, size_t batch) {
  const Floats pixels = pictures(batch);
  if (!executor.set_input(0, pixels, {static_cast<int64_t>(batch), 1, 28, 28}) || !executor.run()) return {};
  const Tensor scores = *executor.output(0);
  return {scores.values<float>(), scores.values<float>() + scores.size()};
}

Floats classify_alone(size_t batch) {
  Executor executor = executor_for(plans::dynamic_sample());
  const Floats scores = scores_for(executor, batch);
  REQUIRE(scores.size() == batch * 10);
  return scores;
}

struct GivenArena {
  explicit GivenArena(size_t bytes)
      : memory(static_cast<char*>(std::aligned_alloc(ONNXPLAN_ARENA_ALIGNMENT, bytes)), std::free),
        bytes(bytes) {
    spoil();
  }
  void spoil() const { std::fill_n(memory.get(), bytes, '\xff'); }
  bool is_touched() const {
    return std::count(memory.get(), memory.get() + bytes, '\xff') != static_cast<ptrdiff_t>(bytes);
  }

  std::unique_ptr<char, void (*)(void*)> memory;
  size_t bytes;
};

}  // namespace

TEST_CASE("executors that are made and run at once on one plan each give what one gives alone") {
  constexpr size_t kExecutors = 4;
  std::vector<Floats> expected;
  for (size_t batch = 1; batch <= kExecutors; ++batch) expected.push_back(classify_alone(batch));
  const Plan plan = value_of(Plan::open(plans::dynamic_sample()));
  std::latch start(kExecutors);
  std::vector<size_t> agreements(kExecutors);
  {
    std::vector<std::jthread> threads;
    for (size_t number = 0; number < kExecutors; ++number) {
      threads.emplace_back([&, number] {
        ExecutorOptions options;
        options.threads = 1 + number % 2;
        start.arrive_and_wait();
        Result<Executor> executor = Executor::create(plan, options);
        for (size_t turn = number; executor && turn < number + 12; ++turn)
          agreements[number] += scores_for(*executor, 1 + turn % kExecutors) == expected[turn % kExecutors];
      });
    }
  }
  CHECK(agreements == std::vector<size_t>(kExecutors, 12));
}

TEST_CASE("executors take turns in the caller's arena, which holds nothing between runs") {
  Executor first = executor_for(plans::static_sample());
  Executor second = executor_for(plans::dynamic_sample());
  succeed(first.prepare());
  const GivenArena arena(first.arena_bytes());
  succeed(first.set_arena(arena.memory.get(), arena.bytes));
  succeed(second.set_arena(arena.memory.get(), arena.bytes));

  CHECK(scores_for(first, 4) == classify_alone(4));
  CHECK(arena.is_touched());
  CHECK(scores_for(second, 2) == classify_alone(2));
  arena.spoil();
  CHECK(floats_of(first, 0) == classify_alone(4));
  CHECK(scores_for(first, 4) == classify_alone(4));
  CHECK(first.scratch_bytes() > 0);

  arena.spoil();
  succeed(first.set_arena(nullptr, 0));
  CHECK(scores_for(first, 4) == classify_alone(4));
  CHECK(!arena.is_touched());
}

TEST_CASE("an arena that is too small is refused with the size that would do") {
  Executor executor = executor_for(plans::dynamic_sample());
  const GivenArena small(64);
  check_failure(executor.set_arena(small.memory.get() + 16, 16), ONNXPLAN_INVALID, "aligned to 64");
  succeed(executor.set_arena(small.memory.get(), small.bytes));
  const Floats pixels = pictures(3);
  succeed(executor.set_input(0, pixels, {3, 1, 28, 28}));
  for (const Status& status : {executor.prepare(), executor.run()}) {
    check_failure(status, ONNXPLAN_INVALID,
                  std::to_string(executor.arena_bytes()) + " bytes, but the one given has 64");
  }
  CHECK(!small.is_touched());

  const GivenArena enough(executor.arena_bytes());
  succeed(executor.set_arena(enough.memory.get(), enough.bytes));
  CHECK(scores_for(executor, 3) == classify_alone(3));
}
