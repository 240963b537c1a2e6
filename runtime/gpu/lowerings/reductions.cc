// Reduce, Softmax and LayerNorm.
#include <algorithm>

#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/gpu/writer/lines.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::gpu {
namespace {

struct Reduction {
  const char* nothing = "0.0f";
  const char* term = "x";
  const char* combine = "((a) + (b))";
  const char* summary = "total";
};

std::optional<Reduction> reduction_of(ops::Reduce::Kind kind) {
  using enum ops::Reduce::Kind;
  switch (kind) {
    case kSum: return Reduction{};
    case kMean: return Reduction{.summary = "total / CAST(float, LENGTH)"};
    case kMax: return Reduction{.nothing = "-INFINITY", .combine = "larger(a, b)"};
    case kMin: return Reduction{.nothing = "INFINITY", .combine = "smaller(a, b)"};
    case kProd: return Reduction{.nothing = "1.0f", .combine = "((a) * (b))"};
    case kL1: return Reduction{.term = "fabs(x)"};
    case kL2: return Reduction{.term = "x * x", .summary = "sqrt(total)"};
    case kSumSquare: return Reduction{.term = "x * x"};
    case kLogSum: return Reduction{.summary = "log(total)"};
    default: return std::nullopt;
  }
}

// Nothing unless the reduced axes are neighbours.
std::optional<Lines> reduced_lines(const PreparedStep& step) {
  const PreparedValue* axes = step.input(1);
  if (axes != nullptr && axes->known == nullptr) return std::nullopt;
  const Tensor listed = axes != nullptr ? axes->known_tensor() : Tensor{};
  const PerAxis<bool> reduced =
      step.op<ops::Reduce>()->reduced_axes(step.input(0)->rank(), axes ? &listed : nullptr);
  const bool* first = std::find(reduced.begin(), reduced.end(), true);
  const bool* last = std::find(first, reduced.end(), false);
  if (std::find(last, reduced.end(), true) != reduced.end()) return std::nullopt;
  return lines_of(*step.input(0), static_cast<size_t>(first - reduced.begin()),
                  static_cast<size_t>(last - reduced.begin()));
}

void connect(Kernel& kernel, const PreparedStep& step) {
  kernel.read("source", *step.input(0));
  kernel.write("result", *step.output());
}

void write_reduce(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const Reduction reduction = *reduction_of(step.op<ops::Reduce>()->kind);
  Kernel& kernel = add_line_kernel(launches, "reduce", kernels::gpu::kReduce, *reduced_lines(step));
  connect(kernel, step);
  kernel.define("NOTHING", reduction.nothing);
  kernel.define("TERM(x)", reduction.term);
  kernel.define("COMBINE(a, b)", reduction.combine);
  kernel.define("SUMMARY(total)", reduction.summary);
}

void write_softmax(Steps steps, Launches& launches) {
  const PreparedValue& x = *steps.front().input(0);
  const ops::Softmax& op = *steps.front().op<ops::Softmax>();
  const size_t axis = normalize_axis(op.axis, x.rank());
  const Lines lines = lines_of(x, axis, op.through_last_axis ? x.rank() : axis + 1);
  connect(add_softmax(launches, lines, op.kind == ops::Softmax::Kind::kLogSoftmax), steps.front());
}

void write_layer_norm(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const PreparedValue& x = *step.input(0);
  const ops::LayerNorm& op = *step.op<ops::LayerNorm>();
  Kernel& kernel = add_line_kernel(launches, "layer_norm", kernels::gpu::kLayerNorm,
                                   lines_of(x, normalize_axis(op.axis, x.rank()), x.rank()));
  connect(kernel, step);
  kernel.define("CENTRES", op.rms ? 0 : 1);
  kernel.define("EPSILON", literal(op.epsilon));
  const auto operand = [&](const std::string& name, const PreparedValue* value,
                           const char* otherwise) -> std::string {
    if (value == nullptr) return otherwise;
    kernel.read(name, *value);
    return text("LOAD({}, {})", name,
                kernel.offset("at", sizes_of(x), broadcast_strides_of(*value, x.rank())));
  };
  kernel.define("SCALE(at)", operand("scales", step.input(1), "1.0f"));
  kernel.define("BIAS(at)", operand("biases", step.input(2), "0.0f"));
}

Recipe line_recipe(Steps upcoming, std::string_view method, decltype(Recipe::write) write) {
  return {.steps = upcoming.first(1),
          .method = method,
          .write = write,
          .dense = {upcoming.front().input(0), upcoming.front().output()}};
}

}  // namespace

std::optional<Recipe> lower_reduce(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  const auto* op = step.op<ops::Reduce>();
  if (op == nullptr || !has_floats(step.input(0)) || !reduction_of(op->kind) || !reduced_lines(step))
    return std::nullopt;
  return line_recipe(upcoming, "reduce", write_reduce);
}

std::optional<Recipe> lower_softmax(Steps upcoming) {
  const auto* op = upcoming.front().op<ops::Softmax>();
  if (op == nullptr || op->kind == ops::Softmax::Kind::kHardmax || !has_floats(upcoming.front().input(0)))
    return std::nullopt;
  return line_recipe(upcoming, "softmax", write_softmax);
}

std::optional<Recipe> lower_layer_norm(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  if (step.op<ops::LayerNorm>() == nullptr || step.outputs.size() > 1 || !has_floats(step.input(0)))
    return std::nullopt;
  return line_recipe(upcoming, "layer norm", write_layer_norm);
}

}  // namespace onnxplan::gpu
