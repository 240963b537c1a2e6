// `.ci/run --full` also runs these under ThreadSanitizer.
#include <algorithm>
#include <barrier>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "tests/safety/heap.h"
#include "tests/safety/subject.h"

using namespace onnxplan;
using namespace onnxplan::test;
using namespace std::chrono_literals;

namespace {

// By thread: the lines of its status that tell whether it sleeps, and how often it has been woken.
std::map<std::string, std::string> thread_activity() {
  std::map<std::string, std::string> activity;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("State:") || line.find("ctxt_switches") != std::string::npos)
        activity[task.path().filename()] += line;
    }
  }
  return activity;
}

}  // namespace

TEST_CASE("four threads run 10,000 inferences of changing shapes on one plan, rightly and in flat memory") {
  constexpr int kThreads = 4, kLaps = 10, kRunsInALap = 250;
  constexpr size_t kSizes = 12;  // More than an executor keeps prepared.
  const Buffer bytes = kept_plan("classifier");
  const Plan plan = opened(bytes);
  std::vector<MadeUpInputs> inputs;
  std::vector<std::string> expected;
  for (int64_t size = 1; size <= int64_t{kSizes}; ++size) {
    inputs.emplace_back(plan, size);
    expected.push_back(answer_of(plan, size));
    REQUIRE(!expected.back().empty());
  }

  std::vector<int64_t> blocks_after_lap, bytes_after_lap;
  blocks_after_lap.reserve(kLaps);
  bytes_after_lap.reserve(kLaps);
  std::barrier lap_end(kThreads, [&]() noexcept {
    blocks_after_lap.push_back(heap_blocks());
    bytes_after_lap.push_back(heap_bytes());
  });
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (size_t number = 0; number < kThreads; ++number) {
      threads.emplace_back([&, number] {
        const Result<Executor> executor = Executor::create(plan, {.threads = 1 + number / 3});
        std::minstd_rand random(number + 1);
        for (int lap = 0; lap < kLaps; ++lap) {
          // Each lap ends with all the sizes in order, so that the same ones are left prepared.
          for (size_t left = kRunsInALap; left > 0; --left) {
            const size_t size = left > 2 * kSizes ? random() % kSizes : left % kSizes;
            if (inputs[size].run(executor->handle()) == ONNXPLAN_OK &&
                output_bytes(executor->handle()) == expected[size]) {
              right.fetch_add(1, std::memory_order_relaxed);
            }
          }
          lap_end.arrive_and_wait();
        }
      });
    }
  }
  CHECK(right == 10'000);
  CHECK(std::ranges::count(blocks_after_lap, blocks_after_lap.front()) == kLaps);
  // The allocator rounds a block up by more or less, as it finds room.
  CHECK(std::ranges::max(bytes_after_lap) < bytes_after_lap.front() * 101 / 100);
}

TEST_CASE("workers give the bytes of one thread for every kind of step") {
  for (const std::string& name : kept_plan_names()) {
    const Buffer bytes = kept_plan(name);
    const std::string alone = answer_of(opened(bytes), 300, 1);
    CAPTURE(name);
    CHECK((!alone.empty() && answer_of(opened(bytes), 300, 3) == alone));
  }
}

TEST_CASE("an idle executor's workers sleep, and nothing wakes them") {
  std::jthread([] {}).join();  // A sanitizer starts a thread of its own along with the first.
  const auto others = thread_activity();
  const auto workers = [&] {
    auto activity = thread_activity();
    std::erase_if(activity, [&](const auto& entry) { return others.contains(entry.first); });
    return activity;
  };
  const Buffer bytes = kept_plan("classifier");
  const Plan plan = opened(bytes);
  const Result<Executor> executor = Executor::create(plan, {.threads = 2});
  REQUIRE(MadeUpInputs(plan, 64).run(executor->handle()) == ONNXPLAN_OK);
  REQUIRE(workers().size() == 1);

  bool has_rested = false;
  for (int look = 0; look < 100 && !has_rested; ++look) {
    const auto before = workers();
    std::this_thread::sleep_for(200ms);
    has_rested = workers() == before && before.begin()->second.find("sleeping") != std::string::npos;
  }
  CHECK(has_rested);
}

TEST_CASE("runs that another thread cancels at any moment leave the executor whole") {
  const Buffer bytes = kept_plan("classifier");
  const Plan plan = opened(bytes);
  const std::string expected = answer_of(plan, 40);
  const MadeUpInputs inputs(plan, 40), others(plan, 41);
  const int64_t blocks_before = heap_blocks();
  for (int round = 0; round < 20; ++round) {
    Result<Executor> executor = Executor::create(plan, {.threads = 2});
    {
      const std::jthread canceller([&] {
        std::this_thread::sleep_for(round * 20us);
        while (!executor->cancel()) std::this_thread::yield();
      });
      onnxplan_status status = ONNXPLAN_OK;
      while (status == ONNXPLAN_OK) status = others.run(executor->handle());
      REQUIRE(status == ONNXPLAN_CANCELLED);
    }
    REQUIRE(inputs.run(executor->handle()) == ONNXPLAN_OK);
    REQUIRE((output_bytes(executor->handle()) == expected));
  }
  CHECK(heap_blocks() == blocks_before);
}
