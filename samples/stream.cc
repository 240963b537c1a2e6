// A level meter: stream < SOUND, where the sound is raw 16-bit samples. It prints a level for each frame.
// The level is a state, which the executor carries from each run to the next, as it would a speech model's.
#include <onnxplan/builder_cpp.h>

#include <array>
#include <cmath>
#include <cstdio>

using onnxplan::Value;

constexpr int64_t kFrame = 512;

// The level jumps to a frame's peak, and otherwise decays.
static onnxplan::Result<onnxplan::Plan> make_meter() {
  onnxplan::Graph graph;
  const Value frame = graph.convert(graph.input("frame", ONNXPLAN_I16, {kFrame}), {.type = ONNXPLAN_F32});
  const Value level = graph.input("level", ONNXPLAN_F32, {});
  const Value peak = graph.reduce(ONNXPLAN_REDUCE_MAX, graph.unary(frame, {ONNXPLAN_ABS}), {0});
  graph.output("next_level", graph.binary(ONNXPLAN_MAX, peak, graph.unary(level, {ONNXPLAN_AFFINE, 0.75F})));
  const onnxplan_state_names state{.output = "next_level", .input = "level"};
  return graph.compile({.state_count = 1, .states = &state});
}

static int fail(const std::string& message) {
  std::fprintf(stderr, "stream: %s\n", message.c_str());
  return 1;
}

int main() {
  const auto plan = make_meter();
  if (!plan) return fail(plan.message());
  auto executor = onnxplan::Executor::create(*plan);
  if (!executor) return fail(executor.message());

  std::array<int16_t, kFrame> frame{};
  if (auto set = executor->set_input(0, frame, {kFrame}); !set) return fail(set.message());
  const auto read_frame = [&] {
    frame.fill(0);
    return std::fread(frame.data(), sizeof frame[0], frame.size(), stdin) > 0;
  };
  const auto print_level = [&] {
    const float level = *executor->output(0)->values<float>();
    return std::printf("%.1f dB\n", 20 * std::log10(level / 32768)) > 0;
  };
  if (auto ended = executor->stream(read_frame, print_level); !ended) return fail(ended.message());
}
