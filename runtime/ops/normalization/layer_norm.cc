#include "runtime/ops/normalization/layer_norm.h"

#include <cmath>

#include "runtime/ops/elementwise/blocks.h"

namespace onnxplan::ops {
namespace {

void require_broadcasts_to(const Operand& operand, const Operand& x, std::string_view what) {
  if (!operand.present()) return;
  require_element(operand, x.element(), what);
  bool fits = operand.rank() <= x.rank();
  for (size_t back = 1; fits && back <= operand.rank(); ++back) {
    const Dim size = operand.dims()[operand.rank() - back];
    fits = !differ(size, 1) || !differ(size, x.dims()[x.rank() - back]);
  }
  require(fits, "{} is {}, which does not broadcast to {}", what, operand.type(), x.type());
}

// Joins the elements of x from `first` on with those that `operand` broadcasts to them.
void combine(std::span<double> row, size_t first, const Tensor& x, const Tensor* operand, auto&& function) {
  if (operand == nullptr) return;
  const BroadcastWalk walk(x.extents, {&operand->extents});
  double block[kBlock];
  walk.for_each_run(first, first + row.size(), kBlock, [&](const BroadcastWalk::Run& run) {
    walk.read(run, 0, *operand, block);
    for (size_t at = 0; at < run.count; ++at) function(row[run.output - first + at], block[at]);
  });
}

}  // namespace

void LayerNorm::attributes(Fields& field) {
  field.integer("axis", axis);
  field.real("epsilon", epsilon);
  field.flag("rms", rms);
}

std::string_view LayerNorm::label() const { return rms ? "RMSNormalization" : kSignature.name; }

void LayerNorm::infer(Operands in, Results out) const {
  for (TensorType& statistic : out.subspan(1)) statistic.element = ElementType::kF32;
  require_float(in[0], "the input");
  Shape reduced = in[0].dims().slice(0, normalize_axis(axis, in[0].rank()));
  reduced.resize(in[0].rank(), 1);
  require_broadcasts_to(in[1], in[0], "the scale");
  require_broadcasts_to(in[2], in[0], "the bias");
  out[0] = in[0].type();
  for (TensorType& statistic : out.subspan(1)) statistic.shape = reduced;
}

void LayerNorm::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor& x = in[0];
  const auto [rows, length, inner] = split_at(x.extents, normalize_axis(axis, x.rank()));
  const std::span<double> row = scratch.take<double>(length * inner);
  const auto count = static_cast<double>(row.size());
  for (int64_t at = 0; at < rows; ++at) {
    const size_t first = at * row.size();
    x.read(first, row);
    double sum = 0;
    for (const double value : row) sum += value;
    const double mean = rms ? 0 : sum / count;
    double squares = 0;
    for (const double value : row) squares += (value - mean) * (value - mean);
    const double factor = 1 / std::sqrt(squares / count + epsilon);
    if (out.size() > 1) out[1].set(at, mean);
    if (out.size() > 2) out[2].set(at, factor);
    if (row.empty()) continue;

    for (double& value : row) value = (value - mean) * factor;
    combine(row, first, x, in.optional(1), [](double& value, double scale) { value *= scale; });
    combine(row, first, x, in.optional(2), [](double& value, double bias) { value += bias; });
    out[0].write(first, row);
  }
}

}  // namespace onnxplan::ops
