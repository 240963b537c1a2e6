#include "runtime/cpu/machine/thread_pool.h"

#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace onnxplan::cpu {
namespace {

TEST_CASE("every task runs once, and no worker runs two at a time") {
  for (const size_t threads : {1, 2, 3, 8}) {
    ThreadPool pool(threads);
    std::vector<std::atomic<int>> busy(threads);
    std::atomic<int> clashes = 0;
    for (size_t job = 0; job < 300; ++job) {
      std::vector<int> runs(job % 23);
      pool.parallel_for(runs.size(), [&](size_t task, size_t worker) {
        clashes += busy.at(worker)++;
        ++runs[task];
        --busy[worker];
      });
      REQUIRE(runs == std::vector<int>(runs.size(), 1));
    }
    CHECK(clashes == 0);
  }
}

TEST_CASE("workers that have gone to sleep wake for the next job") {
  ThreadPool pool(3);
  for (int job = 0; job < 3; ++job) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    // Each task waits for the others, so the job ends only if all three workers take one.
    std::atomic<int> arrived = 0;
    pool.parallel_for(3, [&](size_t, size_t) {
      for (++arrived; arrived < 3;) std::this_thread::yield();
    });
    CHECK(arrived == 3);
  }
}

}  // namespace
}  // namespace onnxplan::cpu
