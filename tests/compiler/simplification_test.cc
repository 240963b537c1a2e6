#include <doctest/doctest.h>

#include "compiler/compile.h"
#include "runtime/ops/attention/attention.h"
#include "runtime/ops/control/control_flow.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/products/matmul.h"
#include "tests/compiler/test_graph.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;

Value* flatten_by_shape_arithmetic(TestGraph& g, Value* x) {
  Value* area = g.times(g.shape_of(x, 2, 3), g.shape_of(x, 3, 4));
  return g.add(ops::Reshape{}, {x, g.concat({g.shape_of(x, 0, 2), area}, 0)});
}

// if (condition) x * weights else relu(x), with both as captures.
Value* product_or_relu(TestGraph& g, Value* condition, Value* x) {
  Value* weights = g.weights({4, 4});
  std::vector<std::unique_ptr<Graph>> bodies;
  for (const bool multiplies : {true, false}) {
    Graph& body = *bodies.emplace_back(std::make_unique<Graph>(Limits{}, /*speculative=*/true));
    const std::vector<Value*> captures{body.add_input("x", x->type), body.add_input("w", weights->type)};
    Builder build(body);
    body.add_output("y", multiplies ? build.add(ops::MatMul{}, captures) : build.unary({kRelu}, captures[0]));
  }
  return g.add_node(ops::If{}, {condition, x, weights}, 1, std::move(bodies)).output();
}

TEST_CASE("shape arithmetic vanishes") {
  for (const Extents& sizes : {Extents{2, 3, 4, 5}, Extents{kBatch, 3, kRows, kColumns}}) {
    TestGraph g;
    g.output(flatten_by_shape_arithmetic(g, g.input(sizes)));
    CHECK_EQ(g.after({"fold-constants", "simplify-reshapes"}), "Reshape");
  }
}

TEST_CASE("a reshape target stays computed where 0 and -1 cannot spell it") {
  TestGraph g;
  Value* x = g.input({kBatch, kRows, 3});
  g.output(g.add(ops::Reshape{}, {g.relu(g.reshape(x, {-1, 3})), g.shape_of(x)}));
  g.after({"simplify-reshapes"});
  CHECK_EQ(g.count("Shape"), 1);
}

TEST_CASE("large constants fold, but large broadcasts do not") {
  TestGraph g;
  g.output(g.relu(g.random({300, 300})));
  g.output(g.add(ops::Expand{}, {g.number(1), g.integers({100, 100})}));
  g.output(g.add(ops::Expand{}, {g.number(1), g.integers({300, 300})}));
  CHECK_EQ(g.after({"fold-constants"}), "Expand");
}

TEST_CASE("folding respects its limit") {
  Graph graph({.folded_bytes = 1000});
  Builder build(graph);
  graph.add_output("y", build.add(ops::Expand{}, {build.reals({1}), build.integers({2000})}));
  compile(graph, {});
  CHECK_EQ(graph.nodes().size(), 1);
}

TEST_CASE("an If with a known condition becomes its branch") {
  for (const bool condition : {true, false}) {
    TestGraph g;
    g.output(product_or_relu(g, g.scalar(ElementType::kBool, condition), g.input({3, 4})));
    CHECK_EQ(g.compiled(), condition ? "Linear" : "Relu");
  }
}

TEST_CASE("bodies are optimized, and take their constants inside") {
  TestGraph g;
  Value* x = g.input({3, 4});
  g.output(product_or_relu(g, g.input({}, ElementType::kBool), x));
  REQUIRE_EQ(g.compiled(), "If");
  const Node& choice = g.graph().nodes().front();
  CHECK_EQ(choice.inputs.size(), 2);
  CHECK_FALSE(choice.bodies[0]->nodes().front().input(ops::kWeights)->packing.is_plain());
}

TEST_CASE("nodes are shared only if operator and inputs are the same") {
  TestGraph g;
  Value* x = g.input({5});
  for (const double number : {2, 2, 3}) g.output(g.relu(g.plus(x, g.number(number))));
  for (const float slope : {0.1F, 0.2F}) g.output(g.unary({kLeakyRelu, slope}, x));
  CHECK_EQ(g.after({"share-common-nodes"}), "Add Relu Add Relu LeakyRelu LeakyRelu");
}

TEST_CASE("no-ops go") {
  TestGraph g;
  Value* x = g.over(g.times(g.number(1), g.minus(g.input({kBatch, 4}), g.number(0))), g.random({4}, 1, 1));
  x = g.cast(g.cast(g.pad(g.reshape(x, {0, 4}), {0, 0, 0, 0}), ElementType::kF64), ElementType::kF32);
  g.output(g.concat({g.slice(x, 1, 0, 0), g.slice(x, 1, 0, 9)}, 1));
  CHECK_EQ(g.after({"remove-no-ops"}), "");
}

TEST_CASE("what only looks like a no-op stays") {
  TestGraph g;
  Value* x = g.input({4});
  g.output(g.minus(g.number(0), x));
  g.output(g.over(g.number(1), x));
  g.output(g.plus(x, g.random({2, 4}, 0, 0)));
  g.output(g.cast(g.cast(x, ElementType::kI64), ElementType::kF32));
  g.output(g.cast(g.cast(x, ElementType::kF16), ElementType::kF32));
  g.output(g.add(ops::Slice{}, {x, g.integers({-1}), g.integers({INT64_MIN}), nullptr, g.integers({-1})}));
  g.output(g.pad(x, {1, -1}));
  const std::string before = g.steps();
  CHECK_EQ(g.after({"remove-no-ops"}), before);
}

TEST_CASE("an Expand goes only where broadcasting does its work") {
  TestGraph g;
  Value* row = g.add(ops::Expand{}, {g.input({4}), g.integers({3, 4})});
  g.output(g.plus(row, g.input({3, 1})));
  REQUIRE_EQ(g.after({"remove-no-ops"}), "Add");
  g.output(g.plus(g.add(ops::Expand{}, {g.input({4}), g.integers({3, 4})}), g.number(2)));
  CHECK_EQ(g.after({"remove-no-ops"}), "Add Expand Add");
}

TEST_CASE("transposes merge, cancel, or become reshapes") {
  TestGraph g;
  Value* x = g.input({kBatch, 1, kRows, 5});
  std::string expected;
  SUBCASE("merge") {
    g.output(g.transpose(g.transpose(x, {0, 1, 3, 2}), {2, 1, 0, 3}));
    expected = "Transpose";
  }
  SUBCASE("cancel") { g.output(g.transpose(g.transpose(x, {0, 2, 3, 1}), {0, 3, 1, 2})); }
  SUBCASE("reshape") {
    g.output(g.transpose(x, {0, 2, 3, 1}));
    expected = "Reshape";
  }
  CHECK_EQ(g.after({"simplify-reshapes"}), expected);
}

TEST_CASE("small powers and scalar bounds get cheaper forms") {
  TestGraph g;
  Value* x = g.of(kExp, g.input({7}));
  for (const double exponent : {2.0, 3.0, 0.5, -1.0, 2.5}) g.output(g.binary(kPow, x, g.number(exponent)));
  g.output(g.binary(kMin, g.binary(kMax, x, g.number(0.5)), g.number(2)));
  g.output(g.unary({kClip, 3, 4}, g.unary({kClip, 0, 1}, x)));
  CHECK_EQ(g.after({"simplify-algebra"}), "Exp Mul Mul Mul Sqrt Reciprocal Pow Clip Clip Clip");
}

TEST_CASE("half precision is computed wide, between the model's own types") {
  for (const ElementType half : {ElementType::kF16, ElementType::kBf16}) {
    TestGraph g;
    g.tolerance = half == ElementType::kF16 ? 0x1p-9 : 0x1p-6;  // The two roundings that go.
    g.output(g.relu(g.matmul(g.of(kTanh, g.input({3, 4}, half)), g.cast(g.weights({4, 5}), half))));
    CHECK_EQ(g.compiled(), "Cast Tanh Linear+Relu Cast");
  }
}

TEST_CASE("an explicit cast to half precision still rounds") {
  TestGraph g;
  g.tolerance = 0;
  g.output(g.cast(g.relu(g.cast(g.input({9}), ElementType::kF16)), ElementType::kF32));
  CHECK_EQ(g.compiled(), "Cast Cast Relu");
}

TEST_CASE("sizes that are provably the same are worked out once") {
  TestGraph g;
  Value* x = g.input({kBatch, 4});
  for (Value* measured : {x, g.relu(x), g.input({kBatch, 4})}) g.output(g.shape_of(measured));
  CHECK_EQ(g.after({"share-common-nodes"}), "Shape Shape");
}

TEST_CASE("a part of the last axis is sliced without the reshapes around it") {
  for (const int64_t axis : {1, 2}) {
    TestGraph g;
    g.output(g.reshape(g.slice(g.reshape(g.input({kBatch, 18}), {0, 3, 3, 2}), axis, 1, 2), {0, 6}));
    CHECK_EQ(g.after({"simplify-reshapes"}), axis == 1 ? "Slice" : "Reshape Slice Reshape");
  }
}

TEST_CASE("only the token that is kept goes through a last block") {
  TestGraph g;
  Value* x = g.input({kBatch, kRows, 8});
  const auto linear = [&](Value* in) { return g.add(ops::Linear{}, {in, g.weights({8, 8})}); };
  ops::Attention attention{.heads = 2, .merged_output = true};
  std::string expected = "Linear Linear Gather Linear Attention Add LayerNormalization Linear Add Squeeze";
  bool shares_tokens = false;
  SUBCASE("from the queries on") {}
  SUBCASE("after attention that depends on the position") {
    attention.causal = true;
    expected = "Linear Linear Linear Attention Gather Gather Add LayerNormalization Linear Add Squeeze";
  }
  SUBCASE("after the last step that others read") {
    shares_tokens = true;
    expected = "Linear Linear Linear Attention Add Gather LayerNormalization Linear Add Squeeze";
  }
  Value* tokens = g.plus(g.add(attention, {linear(x), linear(x), linear(x)}), x);
  Value* last = g.plus(linear(g.add(ops::LayerNorm{}, {tokens, g.random({8})})), tokens);
  g.output(g.add(ops::Gather{1}, {last, g.integer(-1)}));
  if (shares_tokens) g.output(tokens);
  CHECK_EQ(g.after({"hoist-selections"}), expected);
}

TEST_CASE("a selection stays after a step that mixes the rows") {
  TestGraph g;
  Value* tokens = g.add(ops::Linear{}, {g.input({2, 5, 8}), g.weights({8, 8})});
  g.output(g.add(ops::Gather{1}, {g.add(ops::LayerNorm{.axis = 1}, {tokens}), g.integers({2})}));
  CHECK_EQ(g.after({"hoist-selections"}), "Linear LayerNormalization Gather");
}

}  // namespace
}  // namespace onnxplan::compiler
