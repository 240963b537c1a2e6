#include <thread>

#include "tests/api/fixtures.h"

using namespace onnxplan;

namespace {

// An instruction set of another processor family.
#ifdef __aarch64__
constexpr onnxplan_isa kForeignIsa = ONNXPLAN_ISA_AVX2;
#else
constexpr onnxplan_isa kForeignIsa = ONNXPLAN_ISA_NEON;
#endif

struct Logged {
  Logged() {
    options.log_user = &levels;
    options.log = [](void* user, onnxplan_log_level level, const char*) {
      static_cast<std::vector<onnxplan_log_level>*>(user)->push_back(level);
    };
  }

  std::vector<onnxplan_log_level> levels;
  ExecutorOptions options;
  Plan plan = value_of(Plan::open(plans::static_sample()));
};

}  // namespace

TEST_CASE_FIXTURE(Logged, "an executor uses the instruction set and the threads that it is given") {
  options.isa = ONNXPLAN_ISA_SCALAR;
  options.threads = 2;
  const Executor executor = value_of(Executor::create(plan, options));
  CHECK(executor.isa() == ONNXPLAN_ISA_SCALAR);
  CHECK(executor.threads() == 2);
  CHECK(executor.target() == ONNXPLAN_TARGET_CPU);
}

TEST_CASE_FIXTURE(Logged, "an executor starts at most two threads for each processor") {
  options.threads = 1024;
  CHECK(value_of(Executor::create(plan, options)).threads() <=
        size_t{2} * std::thread::hardware_concurrency());
}

TEST_CASE_FIXTURE(Logged, "what the machine lacks is a warning, or on request a failure") {
  options.isa = kForeignIsa;
  CHECK(value_of(Executor::create(plan, options)).isa() != kForeignIsa);
  CHECK(levels == std::vector<onnxplan_log_level>{ONNXPLAN_LOG_WARNING});
  options.flags = ONNXPLAN_EXECUTOR_NO_FALLBACK;
  CHECK(Executor::create(plan, options).code() == ONNXPLAN_UNSUPPORTED);
}

TEST_CASE_FIXTURE(Logged, "steps are logged only on request") {
  succeed(value_of(Executor::create(plan, options)).prepare());
  CHECK(levels.empty());
  options.flags = ONNXPLAN_EXECUTOR_VERBOSE;
  succeed(value_of(Executor::create(plan, options)).prepare());
  REQUIRE(levels.size() > 5);
  CHECK(levels.back() == ONNXPLAN_LOG_DEBUG);
}

TEST_CASE_FIXTURE(Logged, "values from a later release are refused") {
  SUBCASE("target") { options.target = 99; }
  SUBCASE("instruction set") { options.isa = 99; }
  SUBCASE("flag") { options.flags = 1 << 20; }
  check_failure(Executor::create(plan, options), ONNXPLAN_UNSUPPORTED, "this release");
}

TEST_CASE_FIXTURE(Logged, "an option struct may be shorter or longer than the library's") {
  struct {
    onnxplan_executor_options known{.isa = ONNXPLAN_ISA_SCALAR};
    size_t later = 0;
  } given;
  onnxplan_executor* executor = nullptr;
  const auto create_with_size = [&](size_t size) {
    onnxplan_executor_destroy(executor);
    given.known.struct_size = size;
    return onnxplan_executor_create(plan.handle(), &given.known, &executor);
  };

  CHECK(create_with_size(sizeof given) == ONNXPLAN_OK);
  CHECK(onnxplan_executor_isa(executor) == ONNXPLAN_ISA_SCALAR);
  given.later = 1;
  CHECK(create_with_size(sizeof given) == ONNXPLAN_UNSUPPORTED);
  given.known.target = 99;
  CHECK(create_with_size(offsetof(onnxplan_executor_options, target)) == ONNXPLAN_OK);
  CHECK(create_with_size(0) == ONNXPLAN_INVALID);
  CHECK(executor == nullptr);
}

TEST_CASE_FIXTURE(Logged, "null arguments are refused") {
  onnxplan_plan* no_plan = nullptr;
  onnxplan_executor* no_executor = nullptr;
  const Executor executor = value_of(Executor::create(plan));
  for (const onnxplan_status status : {
           onnxplan_plan_open(nullptr, nullptr, &no_plan),
           onnxplan_plan_open(plans::static_sample().c_str(), nullptr, nullptr),
           onnxplan_plan_from_memory(nullptr, 100, nullptr, &no_plan),
           onnxplan_plan_find_input(plan.handle(), "picture", nullptr),
           onnxplan_executor_create(no_plan, nullptr, &no_executor),
           onnxplan_executor_set_input(executor.handle(), 0, nullptr),
           onnxplan_executor_bind_output(no_executor, 0, nullptr, 0),
           onnxplan_executor_run(no_executor),
       }) {
    CHECK(status == ONNXPLAN_INVALID);
  }
}

TEST_CASE("an app's members start empty, and are filled later") {
  Plan plan;
  Executor executor;
  CHECK(plan.input(0) == nullptr);
  check_failure(Result<Plan>(executor.run()), ONNXPLAN_INVALID, "'executor' is null");
  plan = value_of(Plan::open(plans::static_sample(), {.flags = ONNXPLAN_PLAN_SKIP_WEIGHT_CHECKSUM}));
  executor = value_of(Executor::create(plan, {.isa = ONNXPLAN_ISA_SCALAR}));
  CHECK(executor.isa() == ONNXPLAN_ISA_SCALAR);
}

TEST_CASE("each limit can be lowered, and is named when it is passed") {
  Limits limits;
  PlanOptions plan_options;
  plan_options.limits = &limits;
  SUBCASE("nodes") {
    limits.nodes = 2;
    check_failure(Plan::open(plans::static_sample(), plan_options), ONNXPLAN_LIMIT, "node count limit of 2");
  }
  SUBCASE("depth") {
    limits.subgraph_depth = 1;
    check_failure(Plan::open(plans::loop_with_branch(), plan_options), ONNXPLAN_LIMIT, "depth limit of 1");
    limits.subgraph_depth = 1 << 30;
    check_failure(Plan::open(plans::loop_with_branch(), plan_options), ONNXPLAN_INVALID, "256 at most");
  }
  SUBCASE("tensors") {
    limits.tensor_bytes = 1024;
    check_failure(Plan::open(plans::static_sample(), plan_options), ONNXPLAN_LIMIT, "tensor size limit");
  }
  SUBCASE("an executor has its plan's, or its own") {
    limits.arena_bytes = 1024;
    const Plan plan = value_of(Plan::open(plans::static_sample(), plan_options));
    check_failure(value_of(Executor::create(plan)).prepare(), ONNXPLAN_LIMIT, "arena size limit");
    limits.arena_bytes = 1 << 30;
    ExecutorOptions options;
    options.limits = &limits;
    succeed(value_of(Executor::create(plan, options)).prepare());
  }
  SUBCASE("trips") {
    limits.loop_trips = 3;
    Executor executor =
        value_of(Executor::create(value_of(Plan::open(plans::loop_with_branch(), plan_options))));
    const int64_t trips[] = {4};
    const bool add[] = {true};
    const Floats x = {0};
    succeed(executor.set_input(0, trips, {}));
    succeed(executor.set_input(1, add, {}));
    succeed(executor.set_input(2, x, {1}));
    check_failure(executor.run(), ONNXPLAN_LIMIT, "loop trip limit of 3");
  }
}
