#include <unistd.h>

#include <cmath>

#include "onnxplan/builder_cpp.h"
#include "tests/api/fixtures.h"

using namespace onnxplan;

namespace {

constexpr int64_t kWidth = 8;

// y = x * weights, for weights of 0.25.
Graph quarter_sums() {
  Graph graph;
  const Value x = graph.input("x", ONNXPLAN_F32, {1, kWidth});
  graph.output("y",
               graph.fully_connected(x, graph.constant(Floats(kWidth * kWidth, 0.25F), {kWidth, kWidth})));
  return graph;
}

// Sample i is all i / 4.
struct Ramp {
  static onnxplan_status give(void* user, size_t index, onnxplan_tensor* inputs) {
    static constexpr int64_t kShape[] = {1, kWidth};
    Ramp& ramp = *static_cast<Ramp*>(user);
    ramp.sample.assign(kWidth, ramp.top * static_cast<float>(index) / 4);
    inputs[0] = tensor_of(ramp.sample, kShape, 2);
    return ONNXPLAN_OK;
  }

  float top = 1;
  Floats sample;
};

float sum_of_all(const Plan& plan, float x) {
  Executor executor = value_of(Executor::create(plan));
  const Floats input(kWidth, x);
  succeed(executor.set_input(0, input, {1, kWidth}));
  succeed(executor.run());
  return floats_of(executor, 0)[0];
}

}  // namespace

TEST_CASE("an app compiles an ONNX file to the bytes that the compiler's own entry gives") {
  const Plan dynamic = value_of(compile_onnx(SAMPLE_MODEL));
  CHECK(dynamic.bytes() == value_of(Plan::open(plans::dynamic_sample())).bytes());
  CHECK(value_of(compile_onnx(SAMPLE_MODEL, {}, {.flags = ONNXPLAN_COMPILE_NO_OPTIMIZATION})).bytes() !=
        dynamic.bytes());

  const Plan expected = value_of(Plan::open(plans::static_sample()));
  const onnxplan_pinned_dim batch{"batch", 4};
  CHECK(value_of(compile_onnx(SAMPLE_MODEL, {.dim_count = 1, .dims = &batch})).bytes() == expected.bytes());
  const int64_t sizes[] = {4, 1, 28, 28};
  const onnxplan_pinned_shape picture{"picture", 4, sizes};
  CHECK(value_of(compile_onnx(SAMPLE_MODEL, {.shape_count = 1, .shapes = &picture})).bytes() ==
        expected.bytes());
}

TEST_CASE("what stops an ONNX file is named") {
  check_failure(compile_onnx("no-such.onnx"), ONNXPLAN_SYSTEM, "no-such.onnx");
  const onnxplan_pinned_dim frames{"frames", 4};
  check_failure(compile_onnx(SAMPLE_MODEL, {.dim_count = 1, .dims = &frames}), ONNXPLAN_INVALID, "'batch'");
  Limits limits;
  limits.nodes = 3;
  check_failure(compile_onnx(SAMPLE_MODEL, {.limits = &limits}), ONNXPLAN_LIMIT, "limit of 3");
}

TEST_CASE("a plan is saved with its labels") {
  const char* const labels[] = {"left", "right"};
  const Plan plan = value_of(quarter_sums().compile({.label_count = 2, .labels = labels}));
  const std::string path = P_tmpdir "/saved-" + std::to_string(getpid()) + ".plan";
  succeed(plan.save(path));
  const Plan saved = value_of(Plan::open(path));
  std::remove(path.c_str());
  CHECK(std::string(saved.label(1)) == "right");
  CHECK(sum_of_all(saved, 3) == 6);
  check_failure(plan.save("/no-such-folder/a.plan"), ONNXPLAN_SYSTEM, "no-such-folder");
}

TEST_CASE("calibration takes its ranges from the caller's samples") {
  Ramp ramp;
  CompileOptions options{
      .precision = ONNXPLAN_PRECISION_QASYMM8, .sample_count = 5, .sample = Ramp::give, .sample_user = &ramp};
  const Graph graph = quarter_sums();
  const Plan plan = value_of(graph.compile(options));
  // One step of the input, summed, and one of the output.
  CHECK(std::abs(sum_of_all(plan, 0.6F) - 1.2F) < 4.0F / 255);
  CHECK(sum_of_all(plan, 50) < 2.1F);
  CHECK(sum_of_all(value_of(graph.compile()), 50) == 100);

  options.sample = [](void*, size_t, onnxplan_tensor*) {
    return onnxplan_fail(ONNXPLAN_SYSTEM, "no camera");
  };
  check_failure(graph.compile(options), ONNXPLAN_SYSTEM, "no camera");
  options.sample = [](void*, size_t, onnxplan_tensor*) -> onnxplan_status { return ONNXPLAN_OK; };
  check_failure(graph.compile(options), ONNXPLAN_INVALID, "sample 0");
  check_failure(graph.compile({.precision = ONNXPLAN_PRECISION_QASYMM8}), ONNXPLAN_INVALID,
                "at least one sample");
}

TEST_CASE("f16 and synthetic plans warn through the log") {
  std::string warnings;
  const onnxplan_log_callback log = [](void* user, onnxplan_log_level, const char* message) {
    *static_cast<std::string*>(user) += message;
  };
  const Graph graph = quarter_sums();
  CHECK(value_of(graph.compile({.precision = ONNXPLAN_PRECISION_F16})).bytes() !=
        value_of(graph.compile()).bytes());
  Ramp ramp{.top = 1e6F};
  succeed(graph.compile({.precision = ONNXPLAN_PRECISION_F16,
                         .sample_count = 5,
                         .sample = Ramp::give,
                         .sample_user = &ramp,
                         .log = log,
                         .log_user = &warnings}));
  CHECK(warnings.find("stays f32") != std::string::npos);

  ExecutorOptions options;
  options.log = log;
  options.log_user = &warnings;
  succeed(Executor::create(value_of(graph.compile({.precision = ONNXPLAN_PRECISION_SYNTHETIC_QASYMM8})),
                           options));
  CHECK(warnings.find("synthetic") != std::string::npos);
  check_failure(graph.compile({.precision = 99}), ONNXPLAN_UNSUPPORTED, "precision 99");
}

TEST_CASE("states are tied by name") {
  onnxplan_state_names state{"y", "x"};
  const Graph graph = quarter_sums();
  Executor executor =
      value_of(Executor::create(value_of(graph.compile({.state_count = 1, .states = &state}))));
  const Floats ones(kWidth, 1);
  succeed(executor.set_input(0, ones, {1, kWidth}));
  for (int run = 0; run < 3; ++run) succeed(executor.run());
  CHECK(floats_of(executor, 0) == Floats(kWidth, 8));
  state.input = "h";
  check_failure(graph.compile({.state_count = 1, .states = &state}), ONNXPLAN_INVALID,
                "input 'h', but there are only 'x'");
}
