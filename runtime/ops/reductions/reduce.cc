#include "runtime/ops/reductions/reduce.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

using Kind = Reduce::Kind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T, class Item>
T fold(std::span<Item> values, T total, auto combine) {
  for (const Item value : values) total = combine(total, value);
  return total;
}

double reduce_reals(Kind kind, std::span<double> values) {
  const auto sum_of = [&](auto term) {
    return fold(values, 0.0, [&](double sum, double x) { return sum + term(x); });
  };
  switch (kind) {
    case Kind::kSum: return sum_of([](double x) { return x; });
    case Kind::kMean: return reduce_reals(Kind::kSum, values) / static_cast<double>(values.size());
    case Kind::kMax:
      return fold(values, -kInfinity,
                  [](double top, double x) { return x > top || std::isnan(x) ? x : top; });
    case Kind::kMin:
      return fold(values, kInfinity, [](double low, double x) { return x < low || std::isnan(x) ? x : low; });
    case Kind::kProd: return fold(values, 1.0, [](double product, double x) { return product * x; });
    case Kind::kL1: return sum_of([](double x) { return std::abs(x); });
    case Kind::kL2: return std::sqrt(reduce_reals(Kind::kSumSquare, values));
    case Kind::kSumSquare: return sum_of([](double x) { return x * x; });
    case Kind::kLogSum: return std::log(reduce_reals(Kind::kSum, values));
    case Kind::kLogSumExp: break;
  }
  const double top = reduce_reals(Kind::kMax, values);
  if (!std::isfinite(top)) return top;
  return top + std::log(sum_of([top](double x) { return std::exp(x - top); }));
}

bool stays_integer(Kind kind) {
  return kind != Kind::kL2 && kind != Kind::kLogSum && kind != Kind::kLogSumExp;
}

// Signed values come as their two's complement, in which sums and products wrap. There is at least one.
uint64_t reduce_integers(Kind kind, std::span<uint64_t> values, bool is_signed) {
  const uint64_t sign = is_signed ? uint64_t{1} << 63 : 0;
  const auto less = [sign](uint64_t a, uint64_t b) { return (a ^ sign) < (b ^ sign); };
  const auto sum_of = [&](auto term) {
    return fold(values, uint64_t{0}, [&](uint64_t sum, uint64_t x) { return sum + term(x); });
  };
  switch (kind) {
    case Kind::kMax: return *std::max_element(values.begin(), values.end(), less);
    case Kind::kMin: return *std::min_element(values.begin(), values.end(), less);
    case Kind::kProd:
      return fold(values, uint64_t{1}, [](uint64_t product, uint64_t x) { return product * x; });
    case Kind::kL1: return sum_of([sign](uint64_t x) { return x & sign ? -x : x; });
    case Kind::kSumSquare: return sum_of([](uint64_t x) { return x * x; });
    default: break;
  }
  const uint64_t sum = sum_of([](uint64_t x) { return x; });
  if (kind == Kind::kSum) return sum;
  return sum & sign ? -(-sum / values.size()) : sum / values.size();
}

// A copy of x with the reduced axes last, so that each output reads one row.
Tensor with_reduced_axes_last(const Tensor& x, const PerAxis<bool>& reduced, Scratch& scratch) {
  const Strides dense = dense_strides(x.extents);
  Extents extents;
  Strides strides;
  for (const bool last : {false, true}) {
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      if (reduced[axis] != last) continue;
      extents.push_back(x.extents[axis]);
      strides.push_back(dense[axis]);
    }
  }
  void* rows = scratch.take_bytes(x.bytes());
  copy_strided(size_of(x.element), extents, x.data, strides, rows, dense_strides(extents));
  return {x.element, extents, rows};
}

template <class T>
void reduce_rows(const Tensor& rows, const MutableTensor& y, Scratch& scratch, auto reduce) {
  const size_t count = y.size();
  const std::span<T> row = scratch.take<T>(rows.size() / count);
  for (size_t at = 0; at < count; ++at) {
    rows.read(at * row.size(), row);
    y.set(at, reduce(row));
  }
}

}  // namespace

void Reduce::attributes(Fields& field) {
  field.choice("kind", kind,
               {"Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"});
  field.flag("keepdims", keep_dims);
  field.choice("when_no_axes", when_no_axes, {"all", "none", "spatial"});
}

std::string_view Reduce::label() const {
  static constexpr std::string_view kLabels[] = {
      "ReduceSum", "ReduceMean", "ReduceMax",       "ReduceMin",    "ReduceProd",
      "ReduceL1",  "ReduceL2",   "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp"};
  return kLabels[static_cast<size_t>(kind)];
}

PerAxis<bool> Reduce::reduced_axes(size_t rank, const Tensor* axes) const {
  if (axes && axes->size() > 0) return marked_axes(*axes, rank);
  PerAxis<bool> reduced(rank, when_no_axes != Axes::kNone);
  if (when_no_axes == Axes::kSpatial) {
    require(rank >= 2, "the input has rank {}, expected a batch and channels at least", rank);
    reduced[0] = reduced[1] = false;
  }
  return reduced;
}

void Reduce::infer(Operands in, Results out) const {
  require(in[0].element() != ElementType::kBool || kind == Kind::kMax || kind == Kind::kMin,
          "the input is bool, expected numbers");
  if (!in[1].present() && when_no_axes == Axes::kAll && !keep_dims) out[0].shape = Shape();
  const Shape& x = in[0].dims();
  if (keep_dims) out[0].shape = unknown_sizes(x.size());

  std::optional<Tensor> axes;
  if (in[1].present() && !(axes = known_list(in[1], "the axes"))) return;
  const PerAxis<bool> reduced = reduced_axes(x.size(), axes ? &*axes : nullptr);
  Shape shape;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    if (!reduced[axis] || keep_dims) shape.push_back(reduced[axis] ? 1 : x[axis]);
  }
  out[0].shape = shape;
}

void Reduce::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor& x = in[0];
  if (x.size() == 0) {
    // An infinity saturates to an integer type's limit, but any that is not 0 would be true.
    const bool is_false = x.element == ElementType::kBool && kind == Kind::kMax;
    const double identity = is_false ? 0 : reduce_reals(kind, {});
    for (size_t at = 0; at < out[0].size(); ++at) out[0].set(at, identity);
    return;
  }
  const Tensor rows = with_reduced_axes_last(x, reduced_axes(x.rank(), in.optional(1)), scratch);
  if (is_integer(x.element) && stays_integer(kind)) {
    const bool is_signed = !is_unsigned(x.element);
    reduce_rows<uint64_t>(rows, out[0], scratch,
                          [&](auto row) { return reduce_integers(kind, row, is_signed); });
  } else {
    reduce_rows<double>(rows, out[0], scratch, [&](auto row) { return reduce_reals(kind, row); });
  }
}

}  // namespace onnxplan::ops
