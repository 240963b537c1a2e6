// The reference kernels of the integer operators, against values worked out by hand from their headers.

#include <doctest/doctest.h>

#include <cmath>

#include "runtime/ops/integer/elements.h"
#include "runtime/ops/integer/layers.h"
#include "runtime/ops/integer/neighbourhoods.h"

namespace onnxplan::ops {
namespace {

using Numbers = std::vector<int32_t>;
using enum ElementType;

struct Given {
  Extents extents;
  Numbers numbers;
  Quantization quantization;
  ElementType element = kU8;
};

Numbers run(const Op& op, const std::vector<Given>& given) {
  Scratch scratch;
  std::vector<TensorType> types;
  std::vector<std::optional<Tensor>> inputs;
  for (const Given& input : given) {
    void* memory = scratch.take_bytes(byte_size(input.element, input.extents));
    convert(kI32, input.numbers.data(), input.element, memory, input.numbers.size());
    types.push_back(
        inputs.emplace_back(Tensor{input.element, input.extents, memory, &input.quantization})->type());
  }
  const std::vector<Operand> operands(types.begin(), types.end());
  TensorType type;
  op.infer(Operands(operands), {&type, 1});
  const MutableTensor output(type.element, type.extents(),
                             scratch.take_bytes(byte_size(type.element, type.extents())));
  op.run(Inputs(inputs), {&output, 1}, scratch);
  Numbers result(output.size());
  output.read(0, std::span(result));
  return result;
}

TEST_CASE("requantization rounds halves to even before the zero point is added, and then clamps") {
  const IntegerOutput output{.zero_point = 3, .high = 200};
  CHECK_EQ(output.requantize(1, 0.5F), 3);
  CHECK_EQ(output.requantize(3, 0.5F), 5);
  CHECK_EQ(output.requantize(-5, 0.5F), 1);
  CHECK_EQ(output.requantize(INT32_MAX, 1e30F), 200);
  CHECK_EQ(output.requantize(INT32_MIN, 1e30F), 0);
  CHECK_EQ(output.round(NAN), 0);
}

TEST_CASE("a negative slope applies before the rounding") {
  const IntegerOutput output{.zero_point = 100, .negative_slope = 0.25F};
  CHECK_EQ(output.requantize(-10, 1), 98);
  CHECK_EQ(output.requantize(10, 1), 110);
}

TEST_CASE("a convolution pads with the byte nearest a zero point that is out of range") {
  const IntegerConv conv{{.window = {.pads = {1, 1}}}, {kI32}};
  // The padded input stands for 10, 11, 12, 10.
  CHECK(run(conv, {{{1, 1, 2}, {1, 2}, Affine{1, -10}}, {{1, 1, 2}, {5, 7}, Affine{1, 4}}}) ==
        Numbers{43, 47, 42});
}

TEST_CASE("a transposed convolution adds nothing where a tap meets no input") {
  const IntegerConvTranspose conv{{.window = {.strides = {3}}}, {kI32}};
  CHECK(run(conv, {{{1, 1, 2}, {6, 7}, Affine{1, 5}}, {{1, 1, 2}, {3, 4}}}) == Numbers{3, 4, 0, 6, 8});
}

TEST_CASE("a layer has a scale and a zero point for each channel, and its sums wrap") {
  const Given x{{2}, {255, 255}};
  const Given weights{{2, 2}, {127, 127, -128, 0}, Quantization::per_channel({{0.5F, 0}, {0.25F, -64}}), kI8};
  CHECK(run(IntegerLinear{.output = {.scale = 255}}, {x, weights, {{2}, {0, 2040}, {}, kI32}}) ==
        Numbers{127, 2});
  CHECK(run(IntegerLinear{.output = {kI32}}, {x, weights, {{2}, {INT32_MAX, 0}, {}, kI32}}) ==
        Numbers{INT32_MIN + 64769, 0});
}

TEST_CASE("the widest sum of two sides fits 32 bits") {
  const Given far{{1}, {255}, Affine{1, -256}};
  CHECK(run(IntegerBinary{.output = {.scale = 7}}, {far, far}) == Numbers{146});
}

TEST_CASE("an average divides by the taps that count") {
  IntegerAveragePool pool{{.kind = Pool::Kind::kAverage, .kernel = {2}, .window = {.pads = {1, 0}}}};
  const Given x{{1, 1, 2}, {20, 33}, Affine{1, 10}};
  CHECK(run(pool, {x}) == Numbers{10, 16});
  pool.form.count_include_pad = true;
  CHECK(run(pool, {x}) == Numbers{5, 16});
}

TEST_CASE("a table reads signed bytes by their bits") {
  Numbers table(256);
  table[255] = 9;
  table[1] = 4;
  CHECK(run(Lookup{}, {{{2}, {-1, 1}, {}, kI8}, {{256}, table}}) == Numbers{9, 4});
}

TEST_CASE("shape rules refuse what a kernel could not read") {
  const Given x{{2}, {1, 2}};
  CHECK_THROWS_AS(run(Lookup{}, {x, x}), Error);
  CHECK_THROWS_AS(run(IntegerSoftmax{}, {x, {{2}, {1, 2}, {}, kI32}}), Error);
  CHECK_THROWS_AS(run(Requantize{{.scale = 0}}, {x}), Error);
  CHECK_THROWS_AS(run(Requantize{{.low = 9, .high = 8}}, {x}), Error);
  CHECK_THROWS_AS(run(Requantize{{kF32}}, {x}), Error);
  CHECK_THROWS_AS(run(IntegerLinear{}, {x, {{1, 2}, {1, 2}, Quantization::per_channel({{1, 0}, {2, 0}})}}),
                  Error);
  CHECK_THROWS_AS(run(IntegerLinear{}, {x, {{1, 2}, {1, 2}}, {{1}, {0}, {}, kF32}}), Error);
}

}  // namespace
}  // namespace onnxplan::ops
