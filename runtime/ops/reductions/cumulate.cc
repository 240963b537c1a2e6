#include "runtime/ops/reductions/cumulate.h"

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

template <class T>
void cumulate(const Cumulate& op, const Tensor& x, size_t axis, const MutableTensor& y, Scratch& scratch) {
  const auto [outer, length, inner] = split_at(x.extents, axis);
  const std::span<T> block = scratch.take<T>(length * inner);
  for (int64_t row = 0; row < outer; ++row) {
    x.read(row * block.size(), block);
    for (int64_t column = 0; column < inner; ++column) {
      T total = op.multiplies ? 1 : 0;
      for (int64_t step = 0; step < length; ++step) {
        T& value = block[(op.reverse ? length - 1 - step : step) * inner + column];
        const T next = op.multiplies ? total * value : total + value;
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
}

void Cumulate::infer(Operands in, Results out) const {
  require(in[0].element() != ElementType::kBool, "the input is bool, expected numbers");
  require_integer(in[1], "the axis");
  out[0].shape = in[0].dims();
  require_scalar(in[1], "the axis");
}

void Cumulate::run(Inputs in, Outputs out, Scratch& scratch) const {
  const size_t axis = normalize_axis(in[1].get<int64_t>(0), in[0].rank());
  if (is_float(in[0].element)) {
    cumulate<double>(*this, in[0], axis, out[0], scratch);
  } else {
    cumulate<uint64_t>(*this, in[0], axis, out[0], scratch);
  }
}

}  // namespace onnxplan::ops
