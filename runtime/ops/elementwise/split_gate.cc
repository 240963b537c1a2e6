#include "runtime/ops/elementwise/split_gate.h"

#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::ops {

void SplitGate::infer(Operands in, Results out) const {
  require_float(in[0], "the input");
  require_element(in[1], in[0].element(), "the bias");
  require_activation(gate, in[0].element());
  require_min_rank(in[0], 1, "the input");
  require_rank(in[1], 1, "the bias");
  Shape shape = in[0].dims();
  require(!differ(in[1].dims()[0], shape.back()),
          "the bias is {}, expected one number for each of {} columns", in[1].type(), shape.back());
  require(shape.back().number_or(0) % 2 == 0, "the input has {} columns, expected an even number",
          shape.back());
  shape.back() = in[1].dims()[0].is_number() ? Dim(in[1].dims()[0].number() / 2) : Dim::unknown();
  out[0].shape = shape;
}

void SplitGate::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  const auto half = static_cast<size_t>(out[0].extents.back());
  for (size_t at = 0; at < out[0].size(); ++at) {
    const auto biased = [&](size_t column) {
      return in[0].get<double>(at / half * 2 * half + column) + in[1].get<double>(column);
    };
    out[0].set(at, biased(at % half) * apply(gate, biased(half + at % half)));
  }
}

}  // namespace onnxplan::ops
