// Conv, ConvTranspose, Linear and MatMul, each as a product with the element-wise steps after it.
#include <algorithm>

#include "runtime/gpu/lowerings/image_window.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/gpu/writer/product.h"
#include "runtime/gpu/writer/tail.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::gpu {
namespace {

Size rows_of(const PreparedValue& value) { return product_of(sizes_of(value).slice(0, value.rank() - 1)); }

Recipe layer_recipe(Steps upcoming, decltype(Recipe::write) write) {
  const PreparedStep& step = upcoming.front();
  const PreparedValue* weights = step.input(ops::kWeights);
  const int64_t depth = element_count(weights->extents) / weights->extents[0];
  return {.steps = with_chain(upcoming),
          .method = "product",
          .write = write,
          .dense = {weights},
          .operations = 2 * static_cast<double>(step.output()->size()) * static_cast<double>(depth)};
}

void finish_layer(Product& product, Steps steps, const kernels::Activation& activation, const Size& columns) {
  product.right_weights(*steps.front().input(ops::kWeights));
  Tail tail(product.kernel(), steps);
  tail.add_layer_terms(activation);
  product.finish(tail.write(columns.is_multiple_of(4)), 0, columns);
}

void write_linear(Steps steps, Launches& launches) {
  const PreparedValue& x = *steps.front().input(0);
  const Sizes weights = sizes_of(*steps.front().input(ops::kWeights));
  Product product(launches, "linear", {1, rows_of(x), weights[0], weights[1]});
  product.kernel().read("left", x);
  product.left({"0", pitch_of(x), 1, is_in_quads(x)});
  finish_layer(product, steps, steps.front().op<ops::Linear>()->activation, weights[0]);
}

// An origin holds the index of a window's corner, and that corner's coordinates.
void gather_windows(Kernel& kernel, bool may_leave_image) {
  kernel.define("TOP(row)", "(row / OUTPUT_X % OUTPUT_Y * STRIDE_Y - PAD_Y)");
  kernel.define("SIDE(row)", "(row % OUTPUT_X * STRIDE_X - PAD_X)");
  kernel.define("ORIGIN(row)",
                "INT4(((row / OUTPUT_X / OUTPUT_Y * INPUT_Y + TOP(row)) * INPUT_X + SIDE(row)) * PITCH +\n"
                "matrix * INPUTS, TOP(row), SIDE(row), 0)");
  kernel.define("LEFT_HAS(origin, k)", may_leave_image
                                           ? "(CAST(uint, origin.y + TAP_Y(k)) < CAST(uint, INPUT_Y) &&\n"
                                             "CAST(uint, origin.z + TAP_X(k)) < CAST(uint, INPUT_X))"
                                           : "true");
  kernel.define("LEFT_AT(origin, k)", "origin.x + ((TAP_Y(k) * INPUT_X + TAP_X(k)) * PITCH + CHANNEL(k))");
}

// An origin holds an image's first line, and an output's coordinates before the pads are cropped.
void gather_transposed_windows(Kernel& kernel) {
  kernel.define("ORIGIN(row)",
                "INT4(row / OUTPUT_X / OUTPUT_Y * INPUT_Y, row / OUTPUT_X % OUTPUT_Y + PAD_Y,\n"
                "row % OUTPUT_X + PAD_X, 0)");
  kernel.define("MEETS(at, stride, length)", "((at) >= 0 && (at) % stride == 0 && (at) / stride < length)");
  kernel.define(
      "LEFT_HAS(origin, k)",
      "(MEETS(origin.y - TAP_Y(k), STRIDE_Y, INPUT_Y) && MEETS(origin.z - TAP_X(k), STRIDE_X, INPUT_X))");
  kernel.define(
      "LEFT_AT(origin, k)",
      "((origin.x + (origin.y - TAP_Y(k)) / STRIDE_Y) * INPUT_X + (origin.z - TAP_X(k)) / STRIDE_X) *\n"
      "PITCH + matrix * INPUTS + CHANNEL(k)");
}

bool has_pads(const ops::Window& window) {
  return window.pads_to_same() ||
         std::any_of(window.pads.begin(), window.pads.end(), [](int64_t pad) { return pad != 0; });
}

template <class Convolution>
void write_convolution(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const Convolution& op = *step.op<Convolution>();
  const PreparedValue& x = *step.input(0);
  const Sizes weights = sizes_of(*step.input(ops::kWeights));
  const Size taps = product_of(weights.slice(2, weights.size()));
  const Size columns = divide_up(weights[0], op.groups);
  constexpr bool kIsForward = std::is_same_v<Convolution, ops::Conv>;

  Product product(launches, kIsForward ? "conv" : "conv_transpose",
                  {op.groups, rows_of(*step.output()), columns, taps * weights[1]},
                  text(" taps {}", taps.typical));
  Kernel& kernel = product.kernel();
  kernel.read("left", x);
  define_window(kernel, step, op.geometry(x.extents, step.input(ops::kWeights)->extents), taps.is_fixed);
  kernel.define("PITCH", pitch_of(x));
  kernel.define("INPUTS", weights[1]);
  kernel.define("TAP(k)", taps.is(1) ? "0U" : "(CAST(uint, k) / CAST(uint, INPUTS))");
  kernel.define("TAP_Y(k)", "(CAST(int, TAP(k) / CAST(uint, KERNEL_X)) * DILATION_Y)");
  kernel.define("TAP_X(k)", "(CAST(int, TAP(k) % CAST(uint, KERNEL_X)) * DILATION_X)");
  kernel.define("CHANNEL(k)", "((k) - CAST(int, TAP(k)) * INPUTS)");
  if constexpr (kIsForward) {
    gather_windows(kernel, has_pads(op.window));
  } else {
    gather_transposed_windows(kernel);
  }
  product.gathered_left(is_in_quads(x) && weights[1].is_multiple_of(4));
  finish_layer(product, steps, op.activation, columns);
}

template <class Convolution>
bool serves(const PreparedStep& step) {
  const auto* op = step.op<Convolution>();
  return op != nullptr && has_floats(step.input(0)) && has_floats(step.input(ops::kWeights)) &&
         is_plain_window(op->geometry(step.input(0)->extents, step.input(ops::kWeights)->extents),
                         op->layout);
}

Product::Strided side_of(Kernel& kernel, const PreparedValue& value, const Sizes& batch, bool depth_is_last) {
  const std::string start = kernel.offset("matrix", batch, broadcast_strides_of(value, batch.size() + 2));
  const Size pitch = pitch_of(value);
  return {start, depth_is_last ? pitch : 1, depth_is_last ? 1 : pitch, is_in_quads(value)};
}

void write_matmul(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const ops::MatMul& op = *step.op<ops::MatMul>();
  const PreparedValue& left = *step.input(0);
  const Sizes box = sizes_of(*step.output());
  const Sizes batch = box.slice(0, box.size() - 2);
  const Size rows = box[box.size() - 2];
  const Size depth = sizes_of(left)[left.rank() - (op.lhs_transposed ? 2 : 1)];

  Product product(launches, "matmul", {product_of(batch), rows, box.back(), depth},
                  text(" {}{}", op.lhs_transposed ? 'T' : 'N', op.rhs_transposed ? 'T' : 'N'));
  Kernel& kernel = product.kernel();
  kernel.read("left", left);
  kernel.read("right", *step.input(1));
  product.left(side_of(kernel, left, batch, !op.lhs_transposed));
  product.right(side_of(kernel, *step.input(1), batch, op.rhs_transposed));
  Tail tail(kernel, steps);
  tail.scale(op.scale);
  product.finish(tail.write(true), rows, 0);
}

}  // namespace

std::optional<Recipe> lower_convolution(Steps upcoming) {
  if (serves<ops::Conv>(upcoming.front())) return layer_recipe(upcoming, write_convolution<ops::Conv>);
  if (serves<ops::ConvTranspose>(upcoming.front()))
    return layer_recipe(upcoming, write_convolution<ops::ConvTranspose>);
  return std::nullopt;
}

std::optional<Recipe> lower_linear(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  if (step.op<ops::Linear>() == nullptr || !has_floats(step.input(0))) return std::nullopt;
  return layer_recipe(upcoming, write_linear);
}

std::optional<Recipe> lower_matmul(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  const auto* op = step.op<ops::MatMul>();
  if (op == nullptr || !has_floats(step.input(0)) || step.input(0)->rank() < 2 || step.input(1)->rank() < 2)
    return std::nullopt;
  const int64_t depth = op->geometry(step.input(0)->extents, step.input(1)->extents).depth;
  return Recipe{.steps = with_chain(upcoming),
                .method = "product",
                .write = write_matmul,
                .operations = 2 * static_cast<double>(step.output()->size()) * static_cast<double>(depth)};
}

}  // namespace onnxplan::gpu
