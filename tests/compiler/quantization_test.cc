#include <doctest/doctest.h>

#include <algorithm>

#include "compiler/compile.h"
#include "compiler/mutators/integer_nodes.h"
#include "compiler/plan_writer.h"
#include "compiler/quantize/insert_conversions.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/normalization/lrn.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/sampling/resize.h"
#include "runtime/ops/windows/pool.h"
#include "runtime/plan/plan.h"
#include "tests/compiler/test_graph.h"

namespace onnxplan::compiler {
namespace {

constexpr Affine kSynthetic{0.125F, -10};

void make_synthetic(TestGraph& g, bool optimize = true) {
  compile(g.graph(), {.optimize = optimize, .inspection = {.verify = true}, .quantizer = synthetic_uint8()});
}

const Node& only(const TestGraph& g, std::string_view label) {
  REQUIRE_EQ(g.count(label), 1);
  const std::list<Node>& nodes = g.graph().nodes();
  return *std::find_if(nodes.begin(), nodes.end(),
                       [&](const Node& node) { return node.op.label() == label; });
}

TEST_CASE("a synthetic graph has no batchnorm, and bytes with the made-up numbers throughout") {
  TestGraph g;
  Value* x = g.relu(g.batch_norm(g.conv(g.input({1, 3, 8, 8}), 8, 3)));
  x = g.add(ops::Pool{.kernel = {2, 2}}, {g.relu(g.plus(g.batch_norm(g.conv(x, 8, 3, 8)), x))});
  g.output(g.matmul(g.mean(x, {2, 3}), g.weights({1, 5})));
  SUBCASE("optimized") { make_synthetic(g); }
  SUBCASE("-O0") { make_synthetic(g, false); }

  CHECK(g.graph().is_synthetic());
  CHECK(float_steps(g.graph()).empty());
  CHECK_EQ(g.count("IntegerConv"), 2);
  CHECK_EQ(g.count("FromFloat") + g.count("ToFloat"), 2);
  for (const Node& node : g.graph().nodes()) {
    if (!output_of(&node)) continue;
    CHECK(has_format(node.output(), {ElementType::kU8, kSynthetic.scale, kSynthetic.zero_point}));
    if (IntegerLayer::of(&node)) CHECK(node.input(ops::kWeights)->type.quantization == kSynthetic);
  }
}

TEST_CASE("synthetic attention is 8-bit too") {
  TestGraph g;
  Value* scores = g.matmul(g.input({1, 2, 5, 4}), g.input({1, 2, 4, 5}));
  g.output(g.matmul(g.add(ops::Softmax{}, {scores}), g.input({1, 2, 5, 4})));
  make_synthetic(g);
  CHECK_EQ(g.count("IntegerMatMul"), 2);
  CHECK(float_steps(g.graph()).empty());
}

TEST_CASE("synthetic softmax, sigmoid and tanh have ranges of their own") {
  TestGraph g;
  Value* x = g.input({2, 9});
  g.output(g.add(ops::Softmax{}, {x}));
  g.output(g.of(UnaryFunction::kSigmoid, x));
  g.output(g.of(UnaryFunction::kTanh, x));
  make_synthetic(g);
  const auto numbers = [&](size_t output) {
    return bytes_behind(g.graph().outputs()[output])->type.quantization;
  };
  CHECK(numbers(0) == Affine{1.0F / 256, 0});
  CHECK(numbers(1) == Affine{1.0F / 256, 0});
  CHECK(numbers(2) == Affine{1.0F / 128, 128});
}

TEST_CASE("an operator with no 8-bit form stays float between conversions, and is named") {
  TestGraph g;
  g.output(g.conv(g.add(ops::Lrn{.size = 3}, {g.conv(g.input({1, 4, 5, 5}), 8)}), 8));
  make_synthetic(g);
  CHECK_EQ(g.count("IntegerConv"), 2);
  const std::vector<const Node*> floats = float_steps(g.graph());
  REQUIRE_EQ(floats.size(), 1);
  CHECK(floats[0]->op.as<ops::Lrn>());
}

TEST_CASE("floats that work out a shape are not quantized") {
  TestGraph g;
  Value* x = g.input({1, 2, kRows, kColumns});
  Value* sizes = g.times(g.cast(g.shape_of(x), ElementType::kF32), g.reals({1, 1, 30, 2}));
  g.output(g.add(ops::Resize{}, {g.conv(x, 2), nullptr, nullptr, g.cast(sizes, ElementType::kI64)}));
  make_synthetic(g);
  CHECK_EQ(g.count("Mul"), 1);
  CHECK_EQ(only(g, "Resize").output()->element(), ElementType::kU8);
}

TEST_CASE("an embedding table becomes bytes, and its indices stay") {
  TestGraph g;
  g.output(g.add(ops::Gather{}, {g.random({1024, 32}), g.input({5}, ElementType::kI64)}));
  make_synthetic(g);
  CHECK_EQ(g.steps(), "Gather ToFloat");
  CHECK(only(g, "Gather").input(0)->type.quantization == kSynthetic);
}

TEST_CASE("a plan keeps the synthetic mark, and its executor warns") {
  TestGraph g;
  g.output(g.conv(g.input({1, 4, 5, 5}), 8));
  make_synthetic(g);
  const OwnedTensor bytes = plan_in_memory(g.graph());
  const auto plan = Plan::from_memory({bytes.address(0), bytes.bytes()});
  std::string warnings;
  const auto collect = [](void* user, Log::Level, const char* line) {
    *static_cast<std::string*>(user) += line;
  };
  const Executor executor(plan->program(), {.log = {collect, &warnings, Log::Level::kWarning}});
  CHECK(warnings.find("outputs mean nothing") != std::string::npos);
}

TEST_CASE("the loader refuses a quantization that does not fit its tensor") {
  Quantization wrong;
  SUBCASE("scale") { wrong = Affine{0, 0}; }
  SUBCASE("zero point") { wrong = Affine{1, 600}; }
  SUBCASE("channels") { wrong = Quantization::per_channel({{1, 0}, {2, 0}}); }
  TestGraph g;
  g.output(g.constant(OwnedTensor(ElementType::kU8, {0, 3}), wrong));
  const OwnedTensor bytes = plan_in_memory(g.graph());
  CHECK_THROWS_AS(Plan::from_memory({bytes.address(0), bytes.bytes()}), Error);
}

struct QuantizedLayer : TestGraph {
  Value* x = to_float(*this, add(ops::FromFloat{{ElementType::kI8, 0.02F}}, {input({3, 2})}));
  Value* matrix = to_float(*this, bytes());

  Value* bytes() {
    const OwnedTensor tensor(ElementType::kI8, {2, 2});
    for (size_t index = 0; index < 4; ++index) tensor.set(index, 100 - 61 * static_cast<int>(index));
    return constant(tensor, Quantization::per_channel({{0.5F, 0}, {0.25F, 0}}));
  }

  Tensor bias_after_fusion(Value* bias) {
    output(add(ops::Linear{}, {x, matrix, bias}));
    after({"insert-s32-biases", "fuse-quantization"});
    const Tensor result = only(*this, "IntegerLinear").input(ops::kBias)->tensor();
    REQUIRE_EQ(result.element, ElementType::kI32);
    REQUIRE_EQ(result.size(), 2);
    return result;
  }
};

TEST_CASE("a missing bias becomes S32 zeros") {
  QuantizedLayer g;
  const Tensor bias = g.bias_after_fusion(nullptr);
  CHECK_EQ(bias.get<int32_t>(0), 0);
  CHECK_EQ(bias.get<int32_t>(1), 0);
}

TEST_CASE("a bias is converted to units of the input's scale times the weights'") {
  QuantizedLayer g;
  Value* given = g.reals({3, -2});
  SUBCASE("from floats") {}
  SUBCASE("from integers of another scale") {
    const OwnedTensor integers(ElementType::kI32, {2});
    integers.set(0, 24);
    integers.set(1, -16);
    given = to_float(g, g.constant(integers, Affine{0.125F}));
  }
  const Tensor bias = g.bias_after_fusion(given);
  CHECK_EQ(bias.get<int32_t>(0), 300);
  CHECK_EQ(bias.get<int32_t>(1), -400);
  CHECK_EQ(bias.quantization->at(1).scale, 0.02F * 0.25F);
}

TEST_CASE("a bias that would overflow makes its channel's weights coarser") {
  QuantizedLayer g;
  float large = 1e9F;
  SUBCASE("by itself") {}
  SUBCASE("only with the sum") { large = 21474800.0F; }
  const Tensor bias = g.bias_after_fusion(g.reals({large, 1}));
  CHECK_GT(bias.quantization->at(0).scale, 0.02F * 0.5F);
  CHECK_EQ(bias.get<int32_t>(1), 200);
}

}  // namespace
}  // namespace onnxplan::compiler
