#include "kernels/typed/loops.h"
#include "runtime/cpu/machine/work_split.h"
#include "runtime/cpu/plain/lowerings.h"
#include "runtime/ops/elementwise/blocks.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::cpu {
namespace {

using kernels::LoopType;

// Comparisons, logic, integer arithmetic, Where and the common casts, with broadcasting.
class LoopCall final : public Call {
 public:
  LoopCall(const PreparedStep& step, kernels::Loop loop, CpuContext& cpu)
      : Call(step, "loop"),
        loop_(loop),
        pool_(cpu.pool),
        walk_(step.output()->extents, {extents_of(0), extents_of(1), extents_of(2)}) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue& out = *step().output();
    const size_t out_width = size_of(out.element);
    std::array<size_t, kMaxInputs> widths{};
    for (size_t at = 0; at < step().inputs.size(); ++at) widths[at] = size_of(step().input(at)->element);

    const auto run_loop = [&](const ops::BroadcastWalk::Run& run) {
      std::array<kernels::LoopInput, kMaxInputs> inputs;
      for (size_t at = 0; at < step().inputs.size(); ++at) {
        inputs[at] = {step().input(at)->data() + run.inputs[at] * widths[at], walk_.advances(at)};
      }
      loop_(run.count, inputs.data(), out.data() + run.output * out_width);
    };
    for_each_range(pool_, out.size(), static_cast<double>(out.size()) * 2 * kElementCost,
                   [&](Range range, size_t /*worker*/) {
                     walk_.for_each_run(range.first, range.end(), SIZE_MAX, run_loop);
                   });
  }

  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  static constexpr size_t kMaxInputs = ops::BroadcastWalk::kMaxInputs;

  // The output stands in for an input that the step lacks.
  const Extents* extents_of(size_t input) const {
    return &(input < step().inputs.size() ? step().input(input) : step().output())->extents;
  }

  kernels::Loop loop_;
  ThreadPool& pool_;
  ops::BroadcastWalk walk_;
};

std::optional<LoopType> loop_type(const PreparedValue* value) {
  switch (value->element) {
    case ElementType::kBool: return LoopType::kBool;
    case ElementType::kU8: return LoopType::kU8;
    case ElementType::kI32: return LoopType::kI32;
    case ElementType::kI64: return LoopType::kI64;
    case ElementType::kF16: return LoopType::kF16;
    case ElementType::kF32: return LoopType::kF32;
    default: return std::nullopt;
  }
}

kernels::Loop find_loop(const PreparedStep& step) {
  if (step.op<ops::Where>() != nullptr) return kernels::where_loop(size_of(step.output()->element));
  if (const auto* unary = step.op<ops::Unary>()) {
    return unary->function.function == ops::UnaryFunction::kNot ? kernels::not_loop() : nullptr;
  }
  const auto* binary = step.op<ops::Binary>();
  if (binary == nullptr && step.op<ops::Cast>() == nullptr) return nullptr;
  const std::optional<LoopType> from = loop_type(step.input(0));
  const std::optional<LoopType> to = loop_type(step.output());
  if (!from || !to) return nullptr;
  return binary != nullptr ? kernels::binary_loop(binary->function, *from) : kernels::cast_loop(*from, *to);
}

}  // namespace

CallPtr lower_loop(const PreparedStep& step, CpuContext& cpu) {
  const kernels::Loop loop = find_loop(step);
  return loop != nullptr ? std::make_unique<LoopCall>(step, loop, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
