#include <cstring>
#include <fstream>

#include "tests/api/fixtures.h"

using namespace onnxplan;

namespace {

struct PlanBytes {
  explicit PlanBytes(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    size = static_cast<size_t>(file.read(data, sizeof data).gcount());
    REQUIRE(file.eof());
  }

  alignas(64) char data[1 << 20];
  size_t size = 0;
};

}  // namespace

TEST_CASE("a plan lists its inputs and outputs") {
  const Plan plan = value_of(Plan::open(plans::sum_and_product()));
  REQUIRE(plan.input_count() == 2);
  REQUIRE(plan.output_count() == 2);

  const Port& a = *plan.input(0);
  CHECK(std::string(a.name, a.name_length) == "a");
  CHECK(a.type == ONNXPLAN_F32);
  CHECK(std::vector(a.shape, a.shape + a.rank) == std::vector<int64_t>{ONNXPLAN_DYNAMIC, 2});
  CHECK(std::string(plan.output(1)->name) == "product");
  CHECK(plan.input(2) == nullptr);
  CHECK(plan.output(2) == nullptr);

  CHECK(value_of(plan.find_input("b")) == 1);
  CHECK(value_of(plan.find_output("sum")) == 0);
  check_failure(plan.find_input("c"), ONNXPLAN_INVALID, "'a', 'b'");
}

TEST_CASE("a missing plan is named") {
  check_failure(Plan::open("no-such.plan"), ONNXPLAN_SYSTEM, "no-such.plan");
}

TEST_CASE("a plan runs from the caller's memory") {
  const auto bytes = std::make_unique<PlanBytes>(plans::sum_and_product());
  Executor executor = value_of(Executor::create(value_of(Plan::from_memory(bytes->data, bytes->size))));
  const Floats a{1, 2}, b{10, 20};
  succeed(executor.set_input(0, a, {1, 2}));
  succeed(executor.set_input(1, b, {2}));
  succeed(executor.run());
  CHECK(floats_of(executor, 0) == Floats{11, 22});
}

TEST_CASE("memory that is no whole, aligned plan is refused") {
  const auto bytes = std::make_unique<PlanBytes>(plans::sum_and_product());
  CHECK(Plan::from_memory(bytes->data, bytes->size / 2).code() == ONNXPLAN_INVALID);
  CHECK(Plan::from_memory(bytes->data, 0).code() == ONNXPLAN_INVALID);
  std::memmove(bytes->data + 1, bytes->data, bytes->size);
  check_failure(Plan::from_memory(bytes->data + 1, bytes->size), ONNXPLAN_INVALID, "align");
}

TEST_CASE("damaged weights are found unless their checksum is skipped") {
  const auto bytes = std::make_unique<PlanBytes>(plans::static_sample());
  bytes->data[bytes->size / 2] ^= 1;
  CHECK(Plan::from_memory(bytes->data, bytes->size).code() == ONNXPLAN_INVALID);
  PlanOptions options;
  options.flags = ONNXPLAN_PLAN_SKIP_WEIGHT_CHECKSUM;
  succeed(Plan::from_memory(bytes->data, bytes->size, options));
}

extern "C" onnxplan_status add_from_c(const char* path, const float a[2], const float b[2], float sum[2]);

TEST_CASE("a plan runs from plain C") {
  const Floats a{1, 2}, b{10, 20};
  Floats sum(2);
  CHECK(add_from_c(plans::sum_and_product().c_str(), a.data(), b.data(), sum.data()) == ONNXPLAN_OK);
  CHECK(sum == Floats{11, 22});
  CHECK(add_from_c("no-such.plan", a.data(), b.data(), sum.data()) == ONNXPLAN_SYSTEM);
}

TEST_CASE("a plan tells its quantization, states, labels and recipe") {
  const Plan plan = value_of(Plan::open(plans::annotated()));
  CHECK(std::pair(plan.input(0)->scale, plan.input(0)->zero_point) == std::pair(0.5F, 3));
  CHECK(std::pair(plan.output(0)->scale, plan.output(0)->zero_point) == std::pair(0.25F, 7));
  REQUIRE(plan.label_count() == 2);
  CHECK(std::string(plan.label(1)) == "dog");
  CHECK(plan.label(2) == nullptr);
  const Recipe& recipe = *plan.recipe();
  CHECK(std::vector{recipe.resize_height, recipe.shorter_side, recipe.crop_height, recipe.crop_width} ==
        std::vector<int64_t>{0, 256, 224, 200});
  CHECK(recipe.bgr != 0);
  CHECK(Floats(recipe.mean, recipe.mean + recipe.channels) == Floats{1, 2, 3});
  CHECK(Floats(recipe.deviation, recipe.deviation + recipe.channels) == Floats{1, 1, 1});
  CHECK(plan.state(0) == nullptr);

  const Plan plain = value_of(Plan::open(plans::running_total()));
  CHECK(std::pair(plain.input(0)->scale, plain.input(0)->zero_point) == std::pair(1.0F, 0));
  CHECK(plain.label_count() == 0);
  CHECK(plain.recipe() == nullptr);
  REQUIRE(plain.state_count() == 1);
  CHECK(plain.state(0)->output == 0);
  CHECK(plain.state(0)->input == 1);
}

TEST_CASE("a plan's memory is released once, when nothing needs it") {
  const auto bytes = std::make_unique<PlanBytes>(plans::sum_and_product());
  int releases = 0;
  PlanOptions options;
  options.release = [](void* count) { ++*static_cast<int*>(count); };
  options.release_user = &releases;
  {
    const Executor executor =
        value_of(Executor::create(value_of(Plan::from_memory(bytes->data, bytes->size, options))));
    CHECK(releases == 0);
  }
  CHECK(releases == 1);
  check_failure(Plan::from_memory(bytes->data, 100, options), ONNXPLAN_INVALID, "truncated");
  CHECK(releases == 2);
  options.flags = 1 << 20;
  CHECK(!Plan::from_memory(bytes->data, bytes->size, options));
  CHECK(releases == 3);
}
