#include <map>

#include "onnxplan/inspection_cpp.h"
#include "tests/api/fixtures.h"

using namespace onnxplan;

TEST_CASE("steps are listed with their bodies") {
  Executor executor = executor_for(plans::loop_with_branch());
  std::vector<std::string> lines;
  succeed(list_steps(executor, [&](const ListedStep& listed) {
    CHECK(listed.step->target == ONNXPLAN_TARGET_CPU);
    lines.push_back(std::to_string(listed.depth) + " " + std::to_string(listed.body) + " " + listed.step->op);
  }));
  CHECK(lines == std::vector<std::string>{"0 0 Loop", "1 0 If", "2 0 Add", "2 1 Mul"});
}

TEST_CASE("a profile is a run, and reports each call with this run's shapes") {
  Executor executor = executor_for(plans::loop_with_branch());
  const std::vector<int64_t> trips = {3};
  const bool add[] = {true};
  const Floats x = {1, 2, 3, 4, 5};
  succeed(executor.set_input(0, trips, {}));
  succeed(executor.set_input(1, add, {}));
  succeed(executor.set_input(2, x, {5}));
  std::map<uint64_t, int> calls;
  double end_ms = 0;
  succeed(profile(executor, [&](const Timing& timing) {
    CHECK(std::string(timing.step->op) == "Add");
    CHECK(timing.step->outputs[0]->shape[0] == 5);
    CHECK(timing.start_ms >= end_ms);
    end_ms = timing.start_ms + timing.ms;
    ++calls[timing.id];
  }));
  REQUIRE(calls.size() == 1);
  CHECK(calls.begin()->second == 3);
  CHECK(floats_of(executor, 0) == Floats{4, 5, 6, 7, 8});
}

TEST_CASE("watching is one run, and shows what that run computed") {
  Executor executor = executor_for(plans::running_total());
  const Floats x = {1, 10};
  succeed(executor.set_input(0, x, {1, 2}));
  for (const float runs : {1.0F, 2.0F}) {
    std::map<std::string, Floats> seen;
    succeed(watch(executor, [&](const Sighting& sighting) {
      const auto* numbers = static_cast<const float*>(sighting.data);
      seen[sighting.port->name].assign(numbers, numbers + sighting.bytes / sizeof(float));
    }));
    CHECK(seen == std::map<std::string, Floats>{{"sum", {runs, 10 * runs}}});
    CHECK(floats_of(executor, 0) == seen["sum"]);
  }
}

TEST_CASE("a callback may end a listing or a profile, well or with its own failure") {
  Executor executor = executor_for(plans::running_total());
  const Floats x = {1, 10};
  succeed(executor.set_input(0, x, {1, 2}));
  succeed(profile(executor, [](const Timing&) { return false; }));
  const auto refuse = [](void*, const onnxplan_timing*) { return onnxplan_fail(ONNXPLAN_LIMIT, "enough"); };
  check_failure(Status(onnxplan_executor_profile(executor.handle(), refuse, nullptr)), ONNXPLAN_LIMIT,
                "enough");
  succeed(executor.run());
  CHECK(floats_of(executor, 0) == x);  // Neither of those changed the state.

  Executor nested = executor_for(plans::loop_with_branch());
  int count = 0;
  succeed(list_steps(nested, [&](const ListedStep&) { return ++count < 3; }));
  CHECK(count == 3);
}

TEST_CASE("inspecting refuses what is missing or unknown") {
  Executor executor = executor_for(plans::sum_and_product());
  Executor empty;
  check_failure(watch(executor, [](const Sighting&) {}), ONNXPLAN_INVALID, "has not been set");
  check_failure(profile(empty, [](const Timing&) {}), ONNXPLAN_INVALID, "'executor' is null");
  check_failure(Status(onnxplan_executor_list_steps(executor.handle(), nullptr, nullptr)), ONNXPLAN_INVALID,
                "'callback' is null");
  check_failure(list_devices(99, [](const Device&) {}), ONNXPLAN_UNSUPPORTED, "target 99");
  CHECK(onnxplan_target_name(-1) == nullptr);
  CHECK(onnxplan_isa_name(ONNXPLAN_ISA_BEST) == nullptr);
  CHECK(onnxplan_isa_name(99) == nullptr);
}
