#include "runtime/ops/reductions/cumulate.h"

#include <cmath>
#include <numbers>

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

double add_logarithms(double a, double b) {
  if (a == b) return a + std::numbers::ln2;  // Two infinities have no difference.
  return (a > b ? a : b) + std::log1p(std::exp(-std::abs(a - b)));
}

template <class T>
void cumulate(const Cumulate& op, T nothing, auto join, Inputs in, const MutableTensor& y, Scratch& scratch) {
  const Tensor& x = in[0];
  const size_t axis = normalize_axis(in[1].get<int64_t>(0), x.rank());
  const auto [outer, length, inner] = split_at(x.extents, axis);
  const std::span<T> block = scratch.take<T>(length * inner);
  for (int64_t row = 0; row < outer; ++row) {
    x.read(row * block.size(), block);
    for (int64_t column = 0; column < inner; ++column) {
      T total = nothing;
      for (int64_t step = 0; step < length; ++step) {
        T& value = block[(op.reverse ? length - 1 - step : step) * inner + column];
        const T next = join(total, value);
        value = op.exclusive ? total : next;
        total = next;
      }
    }
    y.write(row * block.size(), block);
  }
}

}  // namespace

void Cumulate::attributes(Fields& field) {
  field.flag("multiplies", multiplies);
  field.flag("exclusive", exclusive);
  field.flag("reverse", reverse);
  field.flag("in_logarithms", in_logarithms);
}

void Cumulate::infer(Operands in, Results out) const {
  require(in[0].element() != ElementType::kBool, "the input is bool, expected numbers");
  if (in_logarithms) require_float(in[0], "the input");
  require_integer(in[1], "the axis");
  out[0].shape = in[0].dims();
  require_scalar(in[1], "the axis");
}

void Cumulate::run(Inputs in, Outputs out, Scratch& scratch) const {
  const auto join = [&](auto a, auto b) { return multiplies ? a * b : a + b; };
  if (in_logarithms) {
    cumulate<double>(*this, -INFINITY, add_logarithms, in, out[0], scratch);
  } else if (is_float(in[0].element)) {
    cumulate<double>(*this, multiplies ? 1 : 0, join, in, out[0], scratch);
  } else {
    cumulate<uint64_t>(*this, multiplies ? 1 : 0, join, in, out[0], scratch);
  }
}

}  // namespace onnxplan::ops
