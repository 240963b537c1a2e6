// Builds MobileNetV1 in QASYMM8 without ONNX, runs it once, and saves its plan: mobilenet PLAN
// The weights are seeded noise, so the plan is good for timing. A trained model's go in the same places.
#include <onnxplan/builder_cpp.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

using onnxplan::Value;

constexpr int64_t kSide = 224;
constexpr int64_t kClasses = 1000;

class MobileNet {
 public:
  onnxplan::Graph graph{{.layout = ONNXPLAN_NHWC}};

  MobileNet() {
    Value x =
        graph.input("picture", ONNXPLAN_U8, {1, kSide, kSide, 3}, {.scale = 1 / 128.0F, .zero_point = 128});
    x = graph.conv2d(x, weights({32, 3, 3, 3}), {}, {.padding = ONNXPLAN_PADDING_SAME, .stride = {2, 2}},
                     {.name = "stem", .activation = {ONNXPLAN_RELU6}, .scale = 6 / 255.0F});
    x = separable(x, 64, 1);
    for (const int64_t channels : {128, 256}) x = separable(separable(x, channels, 2), channels, 1);
    for (int block = 0; block < 6; ++block) x = separable(x, 512, block == 0 ? 2 : 1);
    x = separable(separable(x, 1024, 2), 1024, 1);

    x = graph.reshape(graph.pool2d(x, {.kind = ONNXPLAN_POOL_AVERAGE}), {1, 1024});
    const Value classes = weights({kClasses, 1024});
    x = graph.fully_connected(x, classes, bias(kClasses),
                              {.name = "logits", .scale = 1 / 16.0F, .zero_point = 128});
    graph.output("logits", x);
    graph.output("probabilities", graph.softmax(x));
  }

 private:
  // These layers name no quantization, so each result takes its input's.
  Value separable(Value x, int64_t outputs, int64_t stride) {
    const onnxplan::Port* image = graph.describe(x);
    if (image == nullptr) return x;  // A failed value carries its reason to compile().
    const int64_t inputs = image->shape[3];
    const onnxplan::As relu6{.activation = {ONNXPLAN_RELU6}};
    const Value filters = weights({inputs, 1, 3, 3});
    x = graph.depthwise_conv2d(x, filters, bias(inputs),
                               {.padding = ONNXPLAN_PADDING_SAME, .stride = {stride, stride}}, relu6);
    const Value mixture = weights({outputs, inputs, 1, 1});
    return graph.conv2d(x, mixture, bias(outputs), {}, relu6);
  }

  // The scale keeps the signal's size from layer to layer.
  Value weights(const onnxplan::Integers& shape) {
    size_t fan_in = 1;
    for (size_t axis = 1; axis < shape.size(); ++axis) fan_in *= static_cast<size_t>(shape[axis]);
    std::vector<uint8_t> bytes(static_cast<size_t>(shape[0]) * fan_in);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(noise_());
    return graph.constant(bytes, shape,
                          {.scale = 1 / (52 * std::sqrt(static_cast<float>(fan_in))), .zero_point = 128});
  }

  // In units of the input's scale times the weights'.
  Value bias(int64_t channels) {
    std::vector<int32_t> sums(static_cast<size_t>(channels));
    for (int32_t& sum : sums) sum = static_cast<int32_t>(noise_() % 2048) - 1024;
    return graph.constant(sums, {channels});
  }

  std::mt19937 noise_{1};
};

static int fail(const std::string& message, int status = 1) {
  std::fprintf(stderr, "mobilenet: %s\n", message.c_str());
  return status;
}

int main(int argc, char** argv) {
  if (argc != 2) return fail("usage: mobilenet PLAN", 2);
  const auto plan = MobileNet().graph.compile();
  if (!plan) return fail(plan.message());
  if (auto saved = plan->save(argv[1]); !saved) return fail(saved.message());

  const std::vector<uint8_t> picture(kSide * kSide * 3, 200);
  auto executor = onnxplan::Executor::create(*plan);
  if (!executor) return fail(executor.message());
  if (auto set = executor->set_input(0, picture, {1, kSide, kSide, 3}); !set) return fail(set.message());
  if (auto ran = executor->run(); !ran) return fail(ran.message());

  const onnxplan::Port& port = *plan->output(1);
  const uint8_t* scores = executor->output(1)->values<uint8_t>();
  const uint8_t* best = std::max_element(scores, scores + kClasses);
  std::printf("%s: %zu KiB; a grey picture is class %td (%.1f%%)\n", argv[1], plan->bytes().size() / 1024,
              best - scores, 100 * static_cast<float>(*best - port.zero_point) * port.scale);
}
