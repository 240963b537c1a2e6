// Builds one of the graphs that test_builder.py also states in ONNX.
//
//   build-case CASE FOLDER [-O0]
//
// FOLDER has a file for each tensor: a line with its type, rank and sizes, and then its bytes. Those whose
// names start with x are inputs, and each result is an output. FOLDER gets model.plan.
#include <fstream>
#include <functional>
#include <iostream>
#include <map>

#include "onnxplan/builder_cpp.h"

namespace {

using onnxplan::As;
using onnxplan::Convolution;
using onnxplan::Integers;
using onnxplan::Quantized;
using onnxplan::Value;
using Values = std::vector<Value>;

struct Case : onnxplan::Graph {
  Case(std::string folder, onnxplan_layout layout) : Graph({.layout = layout}), folder(std::move(folder)) {}

  Value in(const std::string& name, const Quantized& quantized = {}) {
    std::ifstream file(folder + "/" + name, std::ios::binary);
    onnxplan_tensor tensor{};
    file >> tensor.type >> tensor.rank;
    Integers shape(static_cast<size_t>(tensor.rank));
    for (int64_t& size : shape) file >> size;
    if (name[0] == 'x') return input(name, tensor.type, shape, quantized);
    const std::string bytes(std::istreambuf_iterator<char>(file.ignore()), {});
    return constant({tensor.type, tensor.rank, shape.data(), bytes.data(), bytes.size()}, quantized);
  }

  std::string folder;
};

constexpr Quantized kInput{.scale = 0.125F, .zero_point = 120};
constexpr Quantized kWeights{.scale = 1.0F / 512, .zero_point = 131};
constexpr As kOutput{.scale = 0.25F, .zero_point = 100};
constexpr Convolution kEverything{.pad = {1, 0, 2, 3}, .stride = {2, 1}, .dilation = {1, 2}, .groups = 2};
constexpr Convolution kSame{.padding = ONNXPLAN_PADDING_SAME, .stride = {2, 2}};

Values convolutions(Case& g) {
  const Value x = g.in("x");
  return {g.conv2d(x, g.in("w"), g.in("b"), kEverything),
          g.conv2d(x, g.in("w"), {}, {.groups = 2}, {.activation = {ONNXPLAN_RELU6}}),
          g.depthwise_conv2d(x, g.in("d"), {}, kSame), g.depthwise_conv2d(x, g.in("m"), g.in("b8")),
          g.transposed_conv2d(x, g.in("t"), g.in("b"),
                              {.pad = {1, 0, 0, 1}, .stride = {2, 2}, .output_padding = {1, 0}})};
}

Values images(Case& g) {
  const Value x = g.in("x");
  const Value b = g.in("b");
  return {
      g.pool2d(x, {.kernel = {3, 2}, .pad = {1, 0, 1, 1}, .stride = {2, 2}, .round_up = 1}),
      g.pool2d(x, {.kind = ONNXPLAN_POOL_AVERAGE, .kernel = {3, 3}, .padding = ONNXPLAN_PADDING_SAME}),
      g.pool2d(x, {.kind = ONNXPLAN_POOL_AVERAGE, .kernel = {3, 3}, .pad = {1, 1, 1, 1}, .count_padding = 1}),
      g.pool2d(x, {.kind = ONNXPLAN_POOL_L2, .kernel = {2, 2}}),
      g.pool2d(x, {.kernel = {2, 2}, .dilation = {2, 3}}),
      g.pool2d(x, {.kind = ONNXPLAN_POOL_AVERAGE}),
      g.pool2d(x, {}),
      g.batch_norm(x, g.in("s"), b, b, g.unary(b, {ONNXPLAN_EXP}), 0.5F),
      g.resize2d(x, {.size = {18, 20}}),
      g.resize2d(x, {.size = {5, 13}, .interpolation = ONNXPLAN_BILINEAR}),
      g.resize2d(x, {.size = {12, 13}, .interpolation = ONNXPLAN_BICUBIC, .align_corners = 1})};
}

// Between them stand a batchnorm and a pad to fold, so that the mark must outlive several rewrites.
Values method(Case& g, onnxplan_method method) {
  const Value b = g.in("b");
  const Value y = g.conv2d(g.pad(g.in("x"), {0, 0, 1, 1, 0, 0, 1, 1}), g.in("w"), b, {.method = method});
  return {g.batch_norm(y, b, b, b, g.unary(b, {ONNXPLAN_EXP}), 0.5F, {.activation = {ONNXPLAN_RELU}})};
}

Values functions(Case& g) {
  const Value x = g.in("x");
  const Value positive = g.unary(x, {ONNXPLAN_ABS});
  Values results;
  for (onnxplan_function function = ONNXPLAN_IDENTITY; function < ONNXPLAN_NOT; ++function) {
    const bool has_beta =
        function == ONNXPLAN_CLIP || function == ONNXPLAN_HARD_SIGMOID || function == ONNXPLAN_AFFINE;
    const bool has_alpha = has_beta || function == ONNXPLAN_LEAKY_RELU || function == ONNXPLAN_ELU;
    const bool needs_positive = function == ONNXPLAN_SQRT || function == ONNXPLAN_LOG;
    results.push_back(
        g.unary(needs_positive ? positive : x, {function, has_alpha ? 0.25F : 0, has_beta ? 0.75F : 0}));
  }
  results.push_back(g.unary(g.convert(results[ONNXPLAN_RELU], {.type = ONNXPLAN_BOOL}), {ONNXPLAN_NOT}));
  return results;
}

Values operations(Case& g) {
  const Value x = g.in("x");
  const Value y = g.in("y");
  Values results;
  for (onnxplan_operation operation = ONNXPLAN_ADD; operation < ONNXPLAN_AND; ++operation)
    results.push_back(g.binary(operation, x, y));
  for (const onnxplan_operation operation : {ONNXPLAN_AND, ONNXPLAN_OR, ONNXPLAN_XOR})
    results.push_back(
        g.binary(operation, results[ONNXPLAN_LESS], g.binary(ONNXPLAN_GREATER, x, g.scalar(-2.0F))));
  return results;
}

Values axes(Case& g) {
  const Value x = g.in("x");
  const Value w = g.in("w");
  const Value b = g.in("b");
  Values results = {g.softmax(x),
                    g.softmax(x, {.beta = 2.5F, .axes_after = 1}),
                    g.softmax(x, {.beta = -1, .log = 1}),
                    g.fully_connected(x, w, b),
                    g.matmul(x, w),
                    g.layer_norm(x, b, b, 0.5F),
                    g.reshape(x, {0, -1}),
                    g.transpose(x, {-1, 0, 1}),
                    g.concat({x, x}, -2),
                    g.slice(x, 2, -1, 0, -2),
                    g.pad(x, {0, 1, 0, 0, 0, 2}, 1.5F),
                    g.reduce(ONNXPLAN_REDUCE_SUM, x, {})};
  for (onnxplan_reduction reduction = ONNXPLAN_REDUCE_MEAN; reduction <= ONNXPLAN_REDUCE_PRODUCT; ++reduction)
    results.push_back(g.reduce(reduction, x, {0, -1}, true));
  return results;
}

Values by_name(Case& g) {
  const Value x = g.in("x");
  Values results =
      g.op({.type = "LSTM"}, {x, g.in("w"), g.in("r"), {}},
           {{"hidden_size", 2}, {"clip", 3}, {"activations", std::vector{"Sigmoid", "Relu", "Tanh"}}}, 3);
  const Values top = g.op({.type = "TopK"}, {x, g.constant(Integers{2}, {1})}, {{"largest", false}}, 2);
  results.insert(results.end(), top.begin(), top.end());
  results.push_back(g.op("Einsum", {x, x}, {{"equation", "abc,abd->cd"}}));
  results.push_back(g.op("Selu", {x}, {{"gamma", 0.5}}));
  results.push_back(g.op({.type = "Unsqueeze", .opset = 11}, {x}, {{"axes", Integers{0, 2}}}, 1)[0]);
  results.push_back(g.op({.type = "QuickGelu", .domain = "com.microsoft"}, {x}, {}, 1)[0]);
  return results;
}

Values byte_layers(Case& g) {
  const Value x = g.in("x", kInput);
  const Value w = g.in("w", kWeights);
  const float scales[] = {1.0F / 256, 1.0F / 512, 1.0F / 1024, 1.0F / 256, 1.0F / 512, 1.0F / 128};
  const Value per_channel = g.in("c", {.channels = 6, .scales = scales});
  As clamped = kOutput;
  clamped.activation = {ONNXPLAN_RELU6};
  return {g.conv2d(x, w, g.in("b"), kEverything, kOutput),
          g.conv2d(x, w, {}, {.groups = 2, .method = ONNXPLAN_METHOD_GEMM}),
          g.conv2d(x, per_channel, g.in("b"), {}, clamped),
          g.depthwise_conv2d(x, g.in("d", kWeights), g.in("f"), kSame),
          g.fully_connected(g.reshape(x, {2, -1}), g.in("l", kWeights), g.in("b"),
                            {.scale = 1, .zero_point = 128})};
}

Values byte_elements(Case& g) {
  const Value x = g.in("x", kInput);
  const Value y = g.in("x2", {.scale = 0.25F, .zero_point = 140});
  return {g.binary(ONNXPLAN_ADD, x, y, kOutput),
          g.binary(ONNXPLAN_SUB, x, y),
          g.binary(ONNXPLAN_MUL, x, y, {.scale = 4, .zero_point = 128}),
          g.unary(x, {ONNXPLAN_FLOOR}),
          g.pool2d(x, {.kernel = {2, 2}}),
          g.pool2d(x, {.kind = ONNXPLAN_POOL_AVERAGE, .kernel = {2, 2}}),
          g.concat({x, y}, 1),
          g.pad(x, {0, 0, 1, 0, 0, 0, 0, 1}),
          g.convert(x, {.type = ONNXPLAN_F32}),
          g.unary(x, {ONNXPLAN_SIGMOID})};
}

const std::map<std::string, std::function<Values(Case&)>> kCases = {
    {"convolutions", convolutions},
    {"images", images},
    {"any", [](Case& g) { return method(g, ONNXPLAN_METHOD_ANY); }},
    {"direct", [](Case& g) { return method(g, ONNXPLAN_METHOD_DIRECT); }},
    {"gemm", [](Case& g) { return method(g, ONNXPLAN_METHOD_GEMM); }},
    {"winograd", [](Case& g) { return method(g, ONNXPLAN_METHOD_WINOGRAD); }},
    {"functions", functions},
    {"operations", operations},
    {"axes", axes},
    {"by_name", by_name},
    {"byte_layers", byte_layers},
    {"byte_elements", byte_elements},
    {"byte_softmax", [](Case& g) { return Values{g.softmax(g.in("x", kInput), {.beta = 0.375F})}; }},
};

}  // namespace

// A CASE of the form NAME:nhwc has that layout.
int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string name = argv[1];
  Case graph(argv[2], name.ends_with(":nhwc") ? ONNXPLAN_NHWC : ONNXPLAN_NCHW);
  size_t number = 0;
  for (const Value result : kCases.at(name.substr(0, name.find(':')))(graph))
    graph.output("y" + std::to_string(number++), result);
  const auto plan = graph.compile({.flags = argc > 3 ? uint64_t{ONNXPLAN_COMPILE_NO_OPTIMIZATION} : 0});
  const onnxplan::Status status = plan ? plan->save(graph.folder + "/model.plan") : onnxplan::Status(plan);
  std::cerr << status.message();
  return status ? 0 : 1;
}
