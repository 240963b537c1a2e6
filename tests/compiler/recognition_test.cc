#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include "runtime/ops/normalization/softmax.h"
#include "tests/compiler/test_graph.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;
using Kind = ops::Reduce::Kind;

struct Tokens : TestGraph {
  std::string becomes(Value* result) {
    output(result);
    return compiled();
  }
  Value* square(Value* value) { return binary(kPow, value, number(2)); }
  Value* root(Value* variance) { return of(kSqrt, plus(variance, number(1e-3))); }
  Value* one_plus(Value* value) { return plus(number(1), value); }
  Value* softmax(Value* scores, int64_t axis = -1) { return add(ops::Softmax{.axis = axis}, {scores}); }
  Value* heads(const Integers& perm = {0, 2, 1, 3}) {
    return transpose(reshape(matmul(x, weights({8, 8})), {0, 0, 2, 4}), perm);
  }
  Value* scores() { return over(matmul(heads(), heads({0, 2, 3, 1})), number(2)); }
  Value* mixed(Value* shares) { return reshape(transpose(matmul(shares, heads()), {0, 2, 1, 3}), {0, 0, 8}); }

  Value* x = input({kBatch, kRows, 8});
};

TEST_CASE_FIXTURE(Tokens, "gated activations are recognized") {
  Value* six = unary({kClip, 0, 6}, plus(x, number(3)));
  SUBCASE("SiLU") { CHECK_EQ(becomes(times(of(kSigmoid, x), x)), "Swish"); }
  SUBCASE("quick GELU") { CHECK_EQ(becomes(times(x, of(kSigmoid, times(x, number(1.702))))), "Swish"); }
  SUBCASE("Mish") { CHECK_EQ(becomes(times(x, of(kTanh, of(kSoftplus, x)))), "Mish"); }
  SUBCASE("hard sigmoid") { CHECK_EQ(becomes(over(six, number(6))), "HardSigmoid"); }
  SUBCASE("hard swish, divided last") { CHECK_EQ(becomes(over(times(x, six), number(6))), "HardSwish"); }
  SUBCASE("hard swish, divided first") { CHECK_EQ(becomes(times(x, over(six, number(6)))), "HardSwish"); }
}

TEST_CASE_FIXTURE(Tokens, "GELU is recognized however it is bracketed") {
  Value* gate = one_plus(of(kErf, over(x, number(std::numbers::sqrt2))));
  Value* cubic = plus(x, times(binary(kPow, x, number(3)), number(0.044715)));
  Value* factored = one_plus(times(times(x, number(0.044715)), x));
  Value* steepness = number(std::sqrt(2 / std::numbers::pi));
  output(times(times(x, gate), number(0.5)));
  output(times(x, times(number(0.5), gate)));
  output(times(times(x, number(0.5)), one_plus(of(kTanh, times(cubic, steepness)))));
  output(times(times(x, number(0.5)), one_plus(of(kTanh, times(times(x, steepness), factored)))));
  CHECK_EQ(after({"simplify-algebra", "recognize-activations"}), "Gelu Gelu GeluTanh GeluTanh");
}

TEST_CASE_FIXTURE(Tokens, "near misses of activations stay") {
  output(times(relu(x), of(kSigmoid, x)));
  output(times(x, unary({kHardSigmoid, 0.2F, 0.5F}, x)));
  output(times(times(x, one_plus(of(kErf, over(x, number(1.5))))), number(0.5)));
  output(times(x, one_plus(of(kErf, over(x, number(std::numbers::sqrt2))))));
  const std::string before = steps();
  CHECK_EQ(after({"recognize-activations"}), before);
}

TEST_CASE_FIXTURE(Tokens, "LayerNorm is recognized") {
  Value* average = mean(x, {-1});
  Value* centred = minus(x, average);
  Value* deviation = root(mean(square(centred), {2}));
  Value* y = nullptr;
  SUBCASE("PyTorch") { y = plus(times(over(centred, deviation), random({8})), random({8})); }
  SUBCASE("TensorFlow") {
    Value* factor = times(of(kReciprocal, deviation), random({8}));
    y = plus(times(x, factor), minus(random({8}), times(average, factor)));
  }
  SUBCASE("JAX") {
    Value* variance = binary(kMax, number(0), minus(mean(square(x), {-1}), square(average)));
    y = plus(times(centred, times(of(kReciprocal, root(variance)), random({1, 1, 8}))), random({1, 1, 8}));
  }
  CHECK_EQ(becomes(y), "LayerNormalization");
}

TEST_CASE_FIXTURE(Tokens, "RMSNorm is recognized") {
  CHECK_EQ(becomes(times(random({8}), times(x, over(number(1), root(mean(square(x), {-1})))))),
           "RMSNormalization");
}

TEST_CASE_FIXTURE(Tokens, "a norm over an inner axis, or of another value, stays") {
  Value* centred = minus(x, mean(x, {1}));
  output(over(centred, root(mean(square(centred), {1}))));
  output(over(relu(x), root(mean(square(x), {-1}))));
  compiled();
  CHECK_EQ(count("Div"), 2);
}

TEST_CASE_FIXTURE(Tokens, "a norm over the channels is recognized once they are last") {
  Value* image = conv(input({1, 3, 4, 5}), 6);
  Value* centred = minus(image, mean(image, {1}));
  Value* normalized = times(over(centred, root(mean(square(centred), {1}))), random({6, 1, 1}));
  CHECK_EQ(becomes(conv(normalized, 4)), "Transpose Conv LayerNormalization Conv Transpose");
}

TEST_CASE_FIXTURE(Tokens, "softmax is recognized") {
  Value* powers = of(kExp, minus(x, reduce(Kind::kMax, x, {1})));
  SUBCASE("whole") { CHECK_EQ(becomes(over(powers, reduce(Kind::kSum, powers, {1}))), "Softmax"); }
  SUBCASE("with a maximum along another axis") {
    CHECK_EQ(becomes(over(powers, reduce(Kind::kSum, powers, {2}))), "ReduceMax Sub Exp ReduceSum Div");
  }
}

TEST_CASE_FIXTURE(Tokens, "a product absorbs transposes and scales") {
  Value* flipped = transpose(x, {0, 2, 1});
  Value* tripled = transpose(times(x, number(3)), {0, 2, 1});
  SUBCASE("on the right") { CHECK_EQ(becomes(over(matmul(x, flipped), number(4))), "MatMul"); }
  SUBCASE("on the left") { CHECK_EQ(becomes(matmul(flipped, x)), "MatMul"); }
  SUBCASE("of an operand of scores") {
    CHECK_EQ(becomes(matmul(softmax(matmul(x, tripled)), x)), "Attention");
  }
  SUBCASE("but not of any other operand") { CHECK_EQ(becomes(matmul(tripled, x)), "Mul MatMul"); }
  SUBCASE("but not of the batch") {
    CHECK_EQ(becomes(matmul(transpose(x, {1, 0, 2}), input({8, 3}))), "Transpose MatMul");
  }
}

TEST_CASE_FIXTURE(Tokens, "attention is recognized, and reads and writes merged heads") {
  Value* masked = scores();
  SUBCASE("with no mask") {}
  SUBCASE("with a mask") { masked = plus(masked, input({kBatch, 1, 1, kRows})); }
  CHECK_EQ(becomes(mixed(softmax(masked))), "Linear Linear Linear Attention");
}

TEST_CASE_FIXTURE(Tokens, "attention is recognized with a mask that selects") {
  Value* visible = input({kRows, kRows}, ElementType::kBool);
  becomes(mixed(softmax(add(ops::Where{}, {visible, scores(), number(-3e38)}))));
  CHECK_EQ(count("Attention"), 1);
}

TEST_CASE_FIXTURE(Tokens, "attention still zeroes the rows that are all masked, if the model did") {
  Value* mask = add(ops::Where{}, {input({kRows, 1}, ElementType::kBool), number(0), number(-INFINITY)});
  Value* shares = softmax(plus(scores(), mask));
  becomes(mixed(add(ops::Where{}, {of(kIsNan, shares), number(0), shares})));
  CHECK_EQ(count("Attention"), 1);
  CHECK_EQ(count("Transpose"), 0);
}

TEST_CASE_FIXTURE(Tokens, "attention broadcasts keys and values over the batch") {
  Value* memory = input({1, 5, 8});
  CHECK_EQ(becomes(matmul(softmax(matmul(x, transpose(memory, {0, 2, 1}))), memory)), "Attention");
}

TEST_CASE_FIXTURE(Tokens, "attention stays spelled out") {
  SUBCASE("if the softmax runs over the queries") { output(mixed(softmax(scores(), 2))); }
  SUBCASE("if its weights are wanted too") {
    Value* shares = softmax(scores());
    output(shares);
    output(mixed(shares));
  }
  compiled();
  CHECK_EQ(count("Attention"), 0);
}

}  // namespace
}  // namespace onnxplan::compiler
