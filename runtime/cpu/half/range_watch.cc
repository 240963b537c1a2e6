// The processor notes every overflow in a flag that stays set, so watching costs the kernels nothing.

#include <cfenv>

#include "runtime/cpu/half/half_call.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/schedule/precision.h"

namespace onnxplan::cpu {
namespace {

constexpr Half kExponent = 0x7c00;
constexpr Half kMagnitude = 0x7fff;

bool any_element(const PreparedValue& value, auto matches) {
  const Extent extent = extent_of(value);
  const HalfSource rows = half_source_of(&value);
  for (size_t row = 0; row < extent.rows; ++row) {
    if (std::any_of(from(rows, row).data, from(rows, row).data + extent.columns, matches)) return true;
  }
  return false;
}

class WatchedCall final : public Call {
 public:
  WatchedCall(CallPtr call, ThreadPool& pool)
      : Call(call->steps(), call->kernel()),
        call_(std::move(call)),
        result_(*steps().back().output()),
        rounds_in_software_(kernel() == kReferenceKernel),
        pool_(pool) {}

  void run(Scratch& scratch) override {
    const int raised = pool_.exceptions_raised_by([&] { call_->run(scratch); });
    if (rounds_in_software_ ? any_element(result_, [](Half bits) { return (bits & kMagnitude) == kExponent; })
                            : (raised & FE_OVERFLOW) != 0)
      throw OutOfHalfRange{*result_.source, OutOfHalfRange::Side::kAbove};
    // Most tensors have a few elements that underflow, and a normal one among their first.
    if (result_.source->underflow_matters && (raised & FE_UNDERFLOW) != 0 &&
        !any_element(result_, [](Half bits) { return (bits & kExponent) != 0; }))
      throw OutOfHalfRange{*result_.source, OutOfHalfRange::Side::kBelow};
  }

  bool accepts_pitch(const PreparedValue& value) const override { return call_->accepts_pitch(value); }
  bool may_overwrite(const PreparedValue& input) const override { return call_->may_overwrite(input); }
  double operations() const override { return call_->operations(); }

 private:
  CallPtr call_;
  const PreparedValue& result_;
  bool rounds_in_software_;
  ThreadPool& pool_;
};

}  // namespace

CallPtr watch_half_range(CallPtr call, CpuContext& cpu) {
  const PreparedStep& last = call->steps().back();
  const bool only_copies = last.step->op.signature().role != Role::kArithmetic || !call->overlaps().empty();
  if (only_copies || !last.output()->source->is_narrowed || last.output()->element != ElementType::kF16)
    return call;
  return std::make_unique<WatchedCall>(std::move(call), cpu.pool);
}

}  // namespace onnxplan::cpu
