#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/api/fixtures.h"
#include "tests/api/internals/allocations.h"

using namespace onnxplan;

namespace {

constexpr size_t kPixels = 28 * 28;

// A sanitizer allocates as a thread starts, which on a busy machine could be in the middle of a warm run.
void await_sleeping_workers() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(gettid())) continue;
    for (std::string status = "R"; !status.empty() && status.find(") S ") == std::string::npos;) {
      std::this_thread::yield();
      status.clear();
      std::getline(std::ifstream(task.path() / "stat"), status);
    }
  }
}

// `round` sets inputs and runs, and tells whether all went well. It uses no test macro, since those allocate.
void check_no_allocation_once_warm(const std::string& plan, const auto& round) {
  for (const size_t threads : {1, 2, 5}) {
    CAPTURE(threads);
    Executor executor = executor_for(plan, threads);
    await_sleeping_workers();
    bool worked = true;
    const auto counted_round = [&] { return count_allocations([&] { worked &= round(executor); }); };
    CHECK(counted_round() > 0);
    for (int warm = 0; warm < 3; ++warm) CHECK(counted_round() == 0);
    CHECK_MESSAGE(worked, onnxplan_last_error());
  }
}

// Keeps the compiler from dropping an allocation that nothing uses.
template <class T>
T* kept(T* memory) {
  T* volatile copy = memory;
  return copy;
}

bool classify(Executor& executor, const Floats& pictures) {
  const auto batch = static_cast<int64_t>(pictures.size() / kPixels);
  return executor.set_input(0, pictures, {batch, 1, 28, 28}) && executor.run() && executor.output(0);
}

}  // namespace

TEST_CASE("the counter sees every kind of allocation, on any thread and in the library") {
  struct alignas(128) Aligned {};
  CHECK(count_allocations([&] { std::free(kept(std::malloc(8))); }) == 1);
  CHECK(count_allocations([&] { delete kept(new int); }) == 1);
  CHECK(count_allocations([&] { delete kept(new Aligned); }) == 1);
  CHECK(count_allocations([] { onnxplan_executor_run(nullptr); }) > 0);
  const auto allocate_often = [&] {
    for (int count = 0; count < 100; ++count) std::free(kept(std::malloc(8)));
  };
  CHECK(count_allocations([&] { std::jthread worker(allocate_often); }) >= 100);
}

TEST_CASE("a warm run of a static plan allocates nothing") {
  const Floats pictures(4 * kPixels, 0.5F);
  check_no_allocation_once_warm(plans::static_sample(),
                                [&](Executor& executor) { return classify(executor, pictures); });
}

TEST_CASE("a warm run allocates nothing when its buffers move") {
  const std::array<Floats, 2> pictures{Floats(4 * kPixels, 0.5F), Floats(4 * kPixels, 0.25F)};
  std::array<std::array<float, 40>, 2> scores{};
  size_t turn = 0;
  check_no_allocation_once_warm(plans::static_sample(), [&](Executor& executor) {
    turn = 1 - turn;
    return executor.bind_output(0, scores[turn].data(), sizeof scores[turn]) &&
           classify(executor, pictures[turn]);
  });
}

TEST_CASE("warm runs of a dynamic plan allocate nothing as they change between known shapes") {
  const Floats one(kPixels, 0.5F), five(5 * kPixels, 0.5F), two(2 * kPixels, 0.5F);
  check_no_allocation_once_warm(plans::dynamic_sample(), [&](Executor& executor) {
    return classify(executor, one) && classify(executor, five) && classify(executor, two);
  });
}

TEST_CASE("warm runs of loops and branches allocate nothing") {
  const Floats x(3, 1);
  const auto gives = [&](Executor& executor, int64_t trip_count, bool adds, float expected) {
    const std::array trips{trip_count};
    const std::array add{adds};
    if (!executor.set_input(0, trips, {}) || !executor.set_input(1, add, {}) ||
        !executor.set_input(2, x, {3}) || !executor.run()) {
      return false;
    }
    const Result<Tensor> y = executor.output(0);
    return y && y->values<float>()[2] == expected;
  };
  check_no_allocation_once_warm(plans::loop_with_branch(), [&](Executor& executor) {
    return gives(executor, 5, true, 6) && gives(executor, 4, false, 16) && gives(executor, 0, true, 1);
  });
}

TEST_CASE("warm streams allocate nothing, from one reset to the next") {
  const Floats x = {1, 2};
  check_no_allocation_once_warm(plans::running_total(), [&](Executor& executor) {
    int frames = 0;
    const auto feed = [&] { return executor.set_input(0, x, {1, 2}); };
    return executor.reset_state() && executor.stream(feed, [&] { return ++frames < 3; }) &&
           executor.output(0)->values<float>()[1] == 6;
  });
}

TEST_CASE("one run warms a plan with a state") {
  const Floats x = {1, 2};
  check_no_allocation_once_warm(plans::running_total(), [&](Executor& executor) {
    return executor.set_input(0, x, {1, 2}) && executor.run();
  });
}
