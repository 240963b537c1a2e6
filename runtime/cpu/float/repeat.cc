#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/indexing/gather.h"

namespace onnxplan::cpu {
namespace {

// Repeating each number is transposing a matrix whose rows are all the same.
class RepeatCall final : public FloatCall {
 public:
  RepeatCall(const PreparedStep& step, size_t times, CpuContext& cpu)
      : FloatCall(step, "repeat", cpu), times_(times) {}

  void run(Scratch& /*scratch*/) override {
    const float* in = step().input(0)->data<float>();
    float* out = step().output()->data<float>();
    const double cost = static_cast<double>(step().output()->size()) * kElementCost;
    for_each_range(pool_, step().input(0)->size(), cost, [&](Range range, size_t /*worker*/) {
      kernels_.transpose({times_, range.count}, {in + range.first, 0}, {out + range.first * times_, times_});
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

}  // namespace onnxplan::cpu
