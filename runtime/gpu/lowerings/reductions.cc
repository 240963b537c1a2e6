// Reductions, ArgMax, ArgMin and softmax, in floats and in bytes.
#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/ops/indexing/top_k.h"
#include "runtime/ops/integer/neighbourhoods.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::gpu {
namespace {

struct Reduction {
  std::string nothing = "0.0f";
  std::string term = "x";
  std::string combine = "ADD(a, b)";
  std::string summary = "total";
};

Reduction reduction_of(ops::Reduce::Kind kind) {
  using enum ops::Reduce::Kind;
  switch (kind) {
    case kMean: return {.summary = "divide(total, CAST(float, LENGTH))"};
    case kMax: return {.nothing = "-INFINITY", .combine = "larger(a, b)"};
    case kMin: return {.nothing = "INFINITY", .combine = "smaller(a, b)"};
    case kProd: return {.nothing = "1.0f", .combine = "((a) * (b))"};
    case kL1: return {.term = "fabs(x)"};
    case kL2: return {.term = "x * x", .summary = "sqrt(total)"};
    case kSumSquare: return {.term = "x * x"};
    case kLogSum: return {.summary = "log(total)"};
    default: return {};
  }
}

Reduction integer_mean(Kernel& kernel, const PreparedValue& x, const ops::IntegerOutput& output,
                       int64_t count) {
  const float factor = output.multiplier(x.quantization().scale() / static_cast<float>(count));
  return {.nothing = "0",
          .term = text("x - {}", kernel.integer(x.quantization().zero_point())),
          .summary = rounded(kernel, output, text("CAST(float, total) * {}", kernel.real(factor)))};
}

Lines reduced_lines(const PreparedStep& step) {
  const PreparedValue* axes = step.input(1);
  const Tensor listed = axes != nullptr ? axes->known_tensor() : Tensor{};
  const ops::Reduce& op = *form_of<ops::Reduce, ops::IntegerMean>(step);
  return {sizes_of(*step.input(0)), op.reduced_axes(step.input(0)->rank(), axes ? &listed : nullptr)};
}

void connect(Kernel& kernel, const PreparedStep& step) {
  kernel.read("source", step.input(0));
  kernel.write("result", step.output());
}

void write_reduce(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const PreparedValue& x = *step.input(0);
  const Lines lines = reduced_lines(step);
  const ops::Reduce::Kind kind = form_of<ops::Reduce, ops::IntegerMean>(step)->kind;
  if (kind == ops::Reduce::Kind::kLogSumExp)
    return connect(add_line_kernel(launches, "reduce", kernels::gpu::kLogSumExp, lines), step);
  const auto* integer = step.op<ops::IntegerMean>();
  Kernel& kernel =
      add_line_kernel(launches, "reduce", kernels::gpu::kReduce, lines, integer ? "int" : "float");
  connect(kernel, step);
  const Reduction reduction = integer != nullptr
                                  ? integer_mean(kernel, x, integer->output, lines.length().value)
                                  : reduction_of(kind);
  kernel.define("NOTHING", reduction.nothing);
  kernel.define("TERM(x)", reduction.term);
  kernel.define("COMBINE(a, b)", reduction.combine);
  kernel.define("SUMMARY", reduction.summary);
}

Lines searched_lines(const PreparedStep& step) {
  const size_t axis = normalize_axis(step.op<ops::ArgExtreme>()->axis, step.input(0)->rank());
  return {sizes_of(*step.input(0)), axis, axis + 1};
}

void write_arg_extreme(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const ops::ArgExtreme& op = *step.op<ops::ArgExtreme>();
  Kernel& kernel =
      add_line_kernel(launches, "search", kernels::gpu::kArgExtreme, searched_lines(step), "int");
  connect(kernel, step);
  kernel.define("KEY(x)",
                text("({}{}(x))", op.largest ? "" : "-", has_floats(step.input(0)) ? "order_of" : ""));
  kernel.define("CHOOSE(a, b)", op.last_of_equals ? "max(a, b)" : "min(a, b)");
  kernel.define("NO_INDEX", op.last_of_equals ? "(-1)" : "LENGTH");
}

template <class Softmax>
Lines softmax_lines(const PreparedStep& step) {
  const Softmax& op = *step.op<Softmax>();
  const size_t rank = step.input(0)->rank();
  const size_t axis = normalize_axis(op.axis, rank);
  return {sizes_of(*step.input(0)), axis, op.through_last_axis ? rank : axis + 1};
}

void write_softmax(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const bool is_logarithm = step.op<ops::Softmax>()->kind == ops::Softmax::Kind::kLogSoftmax;
  connect(add_softmax(launches, softmax_lines<ops::Softmax>(step), is_logarithm), step);
}

void write_byte_softmax(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const ops::IntegerOutput& output = step.op<ops::IntegerSoftmax>()->output;
  Kernel& kernel = add_line_kernel(launches, "softmax", kernels::gpu::kByteSoftmax,
                                   softmax_lines<ops::IntegerSoftmax>(step), "int");
  connect(kernel, step);
  kernel.read("powers", step.input(1));
  kernel.define("SCALE", kernel.real(output.scale));
  kernel.define("ROUND(steps)", rounded(kernel, output, "steps"));
}

}  // namespace

std::optional<Recipe> lower_reduce(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  if (step.op<ops::ArgExtreme>() != nullptr && (has_floats(step.input(0)) || has_bytes(step.input(0))))
    return line_recipe(upcoming, "search", write_arg_extreme, searched_lines(step));
  const bool serves = step.op<ops::IntegerMean>() != nullptr
                          ? has_bytes(step.input(0))
                          : step.op<ops::Reduce>() != nullptr && has_floats(step.input(0));
  if (!serves || (step.input(1) != nullptr && step.input(1)->known == nullptr)) return std::nullopt;
  return line_recipe(upcoming, "reduce", write_reduce, reduced_lines(step));
}

std::optional<Recipe> lower_softmax(Steps upcoming) {
  constexpr int64_t kLongestByteLine = 1 << 19;  // Each part of the total then fits 31 bits.
  const PreparedStep& step = upcoming.front();
  if (step.op<ops::IntegerSoftmax>() != nullptr) {
    const Lines lines = softmax_lines<ops::IntegerSoftmax>(step);
    if (lines.length().value > kLongestByteLine) return std::nullopt;
    return line_recipe(upcoming, "softmax", write_byte_softmax, lines);
  }
  const auto* op = step.op<ops::Softmax>();
  if (op == nullptr || op->kind == ops::Softmax::Kind::kHardmax || !has_floats(step.input(0)))
    return std::nullopt;
  return line_recipe(upcoming, "softmax", write_softmax, softmax_lines<ops::Softmax>(step));
}

bool softmax_takes_half(const Program& /*program*/, const Step& step) {
  const auto* softmax = step.op.as<ops::Softmax>();
  return softmax != nullptr && softmax->kind != ops::Softmax::Kind::kHardmax;
}

}  // namespace onnxplan::gpu
