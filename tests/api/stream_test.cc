#include <atomic>
#include <thread>

#include "tests/api/fixtures.h"

using namespace onnxplan;

namespace {

struct Totals {
  Status feed() {
    frame = {frame[0] + 1, 10};
    return executor.set_input(0, frame, {1, 2});
  }
  void collect() { firsts.push_back(floats_of(executor, 0)[0]); }

  Executor executor = executor_for(plans::running_total());
  Floats frame = {0, 0};
  Floats firsts;
};

// Cancels as soon as there is something to cancel.
std::jthread canceller(Executor& executor) {
  return std::jthread([&executor] {
    while (!executor.cancel()) std::this_thread::yield();
  });
}

}  // namespace

TEST_CASE_FIXTURE(Totals, "a stream runs until either end says stop, and keeps its state") {
  const auto three_frames = [&]() -> Result<bool> {
    if (frame[0] == 3) return false;
    if (Status fed = feed(); !fed) return Result<bool>(fed);
    return true;
  };
  const auto collect_until = [&](size_t count) {
    return [this, count] {
      collect();
      return firsts.size() < count;
    };
  };
  succeed(executor.stream(three_frames, collect_until(100)));
  CHECK(firsts == Floats{1, 3, 6});
  succeed(executor.stream([&] { return feed(); }, collect_until(5)));
  CHECK(firsts == Floats{1, 3, 6, 10, 15});
  CHECK(value_of(executor.state(1)).values<float>()[1] == 50);

  succeed(executor.reset_state());
  succeed(executor.stream([&] { return feed(); }, collect_until(6)));
  CHECK(firsts.back() == 6);
  check_failure(executor.state(0), ONNXPLAN_INVALID, "'x' is not a state");
}

TEST_CASE_FIXTURE(Totals, "a stream ends with the first failure, and the executor works again") {
  const auto go_on = [] { return true; };
  check_failure(executor.stream(go_on, go_on), ONNXPLAN_INVALID, "'x' has not been set");
  check_failure(executor.stream([&] { return executor.set_input(0, frame, {2}); }, go_on), ONNXPLAN_INVALID,
                "expects f32[?, 2]");
  check_failure(executor.stream([&] { return executor.run(); }, go_on), ONNXPLAN_INVALID, "already running");
  const auto unplugged = [] { return Status(onnxplan_fail(ONNXPLAN_SYSTEM, "the speaker is unplugged")); };
  check_failure(executor.stream([&] { return feed(); }, unplugged), ONNXPLAN_SYSTEM, "unplugged");
  CHECK(onnxplan_executor_stream(executor.handle(), nullptr, nullptr, nullptr) == ONNXPLAN_INVALID);
  succeed(executor.run());
  CHECK(floats_of(executor, 0) == Floats{2, 20});
}

TEST_CASE_FIXTURE(Totals, "another thread cancels an endless stream") {
  succeed(feed());
  const auto go_on = [] { return true; };
  const std::jthread other = canceller(executor);
  check_failure(executor.stream(go_on, go_on), ONNXPLAN_CANCELLED, "cancelled");
}

TEST_CASE("another thread cancels a run inside a loop that would not end, and the next run is whole") {
  Limits limits;
  limits.loop_trips = UINT64_MAX;
  ExecutorOptions options;
  options.threads = 2;
  options.limits = &limits;
  // The loop has begun once its body is prepared.
  std::atomic<bool> is_looping = false;
  options.flags = ONNXPLAN_EXECUTOR_VERBOSE;
  options.log_user = &is_looping;
  options.log = [](void* flag, onnxplan_log_level, const char*) {
    *static_cast<std::atomic<bool>*>(flag) = true;
  };
  Executor executor = value_of(Executor::create(value_of(Plan::open(plans::loop_with_branch())), options));
  int64_t trips[] = {INT64_MAX};
  const bool add[] = {true};
  const Floats x = {1, 2};
  succeed(executor.set_input(0, trips, {}));
  succeed(executor.set_input(1, add, {}));
  succeed(executor.set_input(2, x, {2}));
  {
    const std::jthread other([&] {
      while (!is_looping || !executor.cancel()) std::this_thread::yield();
    });
    check_failure(executor.run(), ONNXPLAN_CANCELLED, "cancelled");
  }
  CHECK(!executor.output(0));

  CHECK(!executor.cancel());
  trips[0] = 3;
  succeed(executor.run());
  CHECK(floats_of(executor, 0) == Floats{4, 5});
}
