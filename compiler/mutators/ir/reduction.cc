#include "compiler/mutators/ir/reduction.h"

#include <algorithm>
#include <cmath>

#include "compiler/mutators/match.h"
#include "compiler/mutators/rearrange.h"

namespace onnxplan::compiler {

Dim Reduction::length() const {
  Dim product = 1;
  for (size_t axis = 0; axis < axes.size(); ++axis)
    product = axes[axis] ? product * x->type.dims()[axis] : product;
  return product;
}

Shape Reduction::kept_shape() const {
  Shape shape = x->type.dims();
  for (size_t axis = 0; axis < axes.size(); ++axis) shape[axis] = axes[axis] ? 1 : shape[axis];
  return shape;
}

std::optional<int64_t> Reduction::trailing_from() const {
  const bool* first = std::find(axes.begin(), axes.end(), true);
  if (first == axes.end() || std::find(first, axes.end(), false) != axes.end()) return std::nullopt;
  return first - axes.begin();
}

std::optional<int64_t> Reduction::only_axis() const {
  if (std::count(axes.begin(), axes.end(), true) != 1) return std::nullopt;
  return std::find(axes.begin(), axes.end(), true) - axes.begin();
}

Reduction reduction_of(const Value* value, ops::Reduce::Kind kind) {
  if (const auto [total, factor] = scaled(value); total && kind == ops::Reduce::Kind::kMean) {
    const Reduction sum = reduction_of(total, ops::Reduce::Kind::kSum);
    const bool is_mean = sum.x && std::abs(factor * static_cast<double>(sum.length().number()) - 1) <= 1e-7;
    return is_mean ? sum : Reduction{};
  }
  const auto reduce = producer<ops::Reduce>(value);
  if (!reduce || reduce->kind != kind) return {};
  const Value* list = reduce.input(1);
  if (list && !list->is_known()) return {};
  const Tensor listed = list ? list->tensor() : Tensor{};
  return {reduce.input(), reduce->reduced_axes(reduce.input()->type.rank(), list ? &listed : nullptr)};
}

Reduction broadcast_reduction_of(const Value* value, ops::Reduce::Kind kind) {
  const Value* source = reshape_source(value);
  const Reduction reduction = reduction_of(source ? source : value, kind);
  return reduction.x && reduction.kept_shape() == value->type.dims() ? reduction : Reduction{};
}

}  // namespace onnxplan::compiler
