#include <thread>

#include "tests/api/fixtures.h"

using namespace onnxplan;

namespace {

struct SumAndProduct {
  SumAndProduct() {
    succeed(executor.set_input(0, a, {2, 2}));
    succeed(executor.set_input(1, b, {2}));
  }

  void check_run() {
    succeed(executor.run());
    CHECK(floats_of(executor, 0) == Floats{11, 22, 13, 24});
    CHECK(floats_of(executor, 1) == Floats{10, 40, 30, 80});
  }

  Floats a{1, 2, 3, 4};
  Floats b{10, 20};
  Executor executor = executor_for(plans::sum_and_product());
};

}  // namespace

TEST_CASE_FIXTURE(SumAndProduct, "inputs are read where they lie, and left as they are") {
  check_run();
  CHECK(a == Floats{1, 2, 3, 4});
  b[0] = 100;
  succeed(executor.run());
  CHECK(floats_of(executor, 0) == Floats{101, 22, 103, 24});
}

TEST_CASE_FIXTURE(SumAndProduct, "outputs follow the inputs' shapes, down to none") {
  for (const int64_t rows : {3, 0, 1}) {
    const Floats ones(2 * rows, 1);
    succeed(executor.set_input(0, ones, {rows, 2}));
    succeed(executor.run());
    const Tensor sum = value_of(executor.output(0));
    CHECK(std::vector(sum.shape, sum.shape + sum.rank) == std::vector<int64_t>{rows, 2});
    CHECK(sum.bytes == ones.size() * sizeof(float));
    CHECK(sum.values<int32_t>() == nullptr);
  }
}

TEST_CASE_FIXTURE(SumAndProduct, "a bound output is written in place until it is unbound") {
  Floats mine(5, -1);
  succeed(executor.bind_output(0, mine.data(), mine.size() * sizeof(float)));
  check_run();
  CHECK(mine == Floats{11, 22, 13, 24, -1});
  CHECK(value_of(executor.output(0)).data == mine.data());

  succeed(executor.bind_output(0, nullptr, 0));
  mine.assign(5, -1);
  check_run();
  CHECK(mine == Floats(5, -1));
}

TEST_CASE_FIXTURE(SumAndProduct, "a run fails if a bound output is too small, and then works again") {
  Floats mine(4, -1);
  succeed(executor.bind_output(1, mine.data(), 3 * sizeof(float)));
  check_failure(executor.run(), ONNXPLAN_INVALID, "product");
  CHECK(mine.back() == -1);
  succeed(executor.bind_output(1, mine.data(), 4 * sizeof(float)));
  check_run();
}

TEST_CASE_FIXTURE(SumAndProduct, "a wrong tensor is refused, and the right one stays") {
  const std::vector<int32_t> integers(4);
  const int64_t shape[] = {1, 2};
  char* const misaligned = reinterpret_cast<char*>(a.data()) + 1;

  check_failure(executor.set_input(0, integers, {2, 2}), ONNXPLAN_INVALID, "i32");
  check_failure(executor.set_input(0, a, {1, 4}), ONNXPLAN_INVALID, "'a'");
  check_failure(executor.set_input(0, a, {3, 2}), ONNXPLAN_INVALID, "24 bytes");
  check_failure(executor.set_input(0, a, {-2, -2}), ONNXPLAN_INVALID, "-2");
  check_failure(executor.set_input(2, a, {2, 2}), ONNXPLAN_INVALID, "no input 2");
  check_failure(executor.set_input(0, {257, 2, shape, a.data(), 8}), ONNXPLAN_INVALID, "257");
  check_failure(executor.set_input(0, {ONNXPLAN_F32, 2, shape, nullptr, 8}), ONNXPLAN_INVALID, "no elements");
  check_failure(executor.set_input(0, {ONNXPLAN_F32, 2, shape, misaligned, 8}), ONNXPLAN_INVALID, "aligned");
  check_failure(executor.set_input(0, {ONNXPLAN_F32, 99, shape, a.data(), 8}), ONNXPLAN_LIMIT, "99");
  check_failure(executor.bind_output(0, misaligned, 8), ONNXPLAN_INVALID, "aligned");
  check_failure(executor.output(2), ONNXPLAN_INVALID, "no output 2");
  check_run();
}

TEST_CASE("calls out of order are refused") {
  Executor executor = executor_for(plans::sum_and_product());
  CHECK(executor.output(0).code() == ONNXPLAN_INVALID);
  check_failure(executor.prepare(), ONNXPLAN_INVALID, "dynamic");
  check_failure(executor.run(), ONNXPLAN_INVALID, "'a'");
}

TEST_CASE("a static plan is prepared before it has inputs") {
  Executor executor = executor_for(plans::static_sample());
  succeed(executor.prepare());
  CHECK(executor.arena_bytes() > 0);
}

TEST_CASE("executors on one plan run at once") {
  const Plan plan = value_of(Plan::open(plans::sum_and_product()));
  const auto count_right_runs = [&](float own, int& right) {
    Result<Executor> executor = Executor::create(plan);
    for (int64_t run = 0; executor && run < 200; ++run) {
      const int64_t rows = 1 + run % 7;
      const Floats a(2 * rows, static_cast<float>(run)), b(2, own);
      if (!executor->set_input(0, a, {rows, 2}) || !executor->set_input(1, b, {2}) || !executor->run())
        return;
      const Result<Tensor> product = executor->output(1);
      right += product && product->values<float>()[2 * rows - 1] == a[0] * own;
    }
  };
  std::vector<int> right(4);
  {
    std::vector<std::jthread> threads;
    for (int& count : right) threads.emplace_back(count_right_runs, threads.size() + 1, std::ref(count));
  }
  CHECK(right == std::vector(4, 200));
}

TEST_CASE("each thread has its own last error") {
  CHECK_FALSE(Plan::open("mine.plan"));
  std::jthread([] { CHECK_FALSE(Plan::open("theirs.plan")); }).join();
  CHECK(std::string(onnxplan_last_error()).find("mine.plan") != std::string::npos);
}
