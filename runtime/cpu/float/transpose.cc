#include "runtime/cpu/float/float_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/transpose_layout.h"
#include "runtime/ops/indexing/gather.h"

namespace onnxplan::cpu {
namespace {

class TransposeCall final : public FloatCall {
 public:
  TransposeCall(const PreparedStep& step, const ops::Transpose& op, CpuContext& cpu)
      : FloatCall(step, "transpose", cpu), layout_(op, step.input(0)->extents, sizeof(float)) {}

  void run(Scratch& /*scratch*/) override {
    layout_.for_each_block(machine_.pool, kElementCost, source_of(step().input(0)),
                           destination_of(step().output()), [&](Extent extent, Source in, Destination out) {
                             layout_.is_copy() ? machine_.kernels.unary({}, extent, in, out)
                                               : machine_.kernels.transpose(extent, in, out);
                           });
  }

 private:
  TransposeLayout layout_;
};

// Repeating each number is transposing a matrix whose rows are all the same.
class RepeatCall final : public FloatCall {
 public:
  RepeatCall(const PreparedStep& step, size_t times, CpuContext& cpu)
      : FloatCall(step, "repeat", cpu), times_(times) {}

  void run(Scratch& /*scratch*/) override {
    const float* in = step().input(0)->data<float>();
    float* out = step().output()->data<float>();
    const double cost = static_cast<double>(step().output()->size()) * kElementCost;
    for_each_range(machine_.pool, step().input(0)->size(), cost, [&](Range range, size_t /*worker*/) {
      machine_.kernels.transpose({times_, range.count}, {in + range.first, 0},
                                 {out + range.first * times_, times_});
    });
  }

 private:
  size_t times_;
};

}  // namespace

CallPtr lower_repeat(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Gather>();
  if (op == nullptr || !is_float(*step.input(0))) return nullptr;
  const PreparedValue& x = *step.input(0);
  const PreparedValue& indices = *step.input(1);
  const auto length = static_cast<size_t>(x.row_length());
  const size_t times = indices.size() / length;
  if (normalize_axis(op->axis, x.rank()) + 1 != x.rank() || indices.known == nullptr || times < 2 ||
      indices.size() != times * length)
    return nullptr;
  const Tensor sources = indices.known_tensor();
  for (size_t index = 0; index < indices.size(); ++index) {
    if (sources.get<int64_t>(index) != static_cast<int64_t>(index / times)) return nullptr;
  }
  return std::make_unique<RepeatCall>(step, times, cpu);
}

CallPtr lower_transpose(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Transpose>();
  if (op == nullptr || !is_float(step)) return nullptr;
  return std::make_unique<TransposeCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
