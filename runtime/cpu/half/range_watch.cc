// The processor notes every overflow in a flag that stays set, so watching costs the kernels nothing.

#include <atomic>
#include <cfenv>

#include "runtime/cpu/calls/matrices.h"
#include "runtime/cpu/half/lowerings.h"
#include "runtime/schedule/precision.h"

namespace onnxplan::cpu {
namespace {

constexpr Half kExponent = 0x7c00;
constexpr Half kMagnitude = 0x7fff;

bool is_infinite(Half bits) { return (bits & kMagnitude) == kExponent; }
bool is_normal(Half bits) { return (bits & kExponent) != 0; }

bool any_element(Extent extent, Rows rows, bool (*matches)(Half)) {
  for (size_t row = 0; row < extent.rows; ++row) {
    if (std::ranges::any_of(std::span(rows.from(row).as<HalfSource>().data, extent.columns), matches))
      return true;
  }
  return false;
}

class WatchedCall final : public Call {
 public:
  WatchedCall(CallPtr call, ThreadPool& pool)
      : Call(call->steps(), call->kernel()), call_(std::move(call)), pool_(pool) {}

  void run(Scratch& scratch) override {
    raised_ = pool_.exceptions_raised_by([&] { call_->run(scratch); });
    const Extent extent = extent_of(result());
    // A reference kernel rounds in software.
    if (kernel() == kReferenceKernel)
      raised_ = (raised_ & ~FE_OVERFLOW) |
                (any_element(extent, Rows::of(&result()), is_infinite) ? FE_OVERFLOW : 0);
    has_normal_ = false;
    look_for_normal(extent, Rows::of(&result()));
    end();
  }

  Cuts cuts() const override { return call_->cuts(); }

  size_t begin(Rows in, Scratch& scratch) override {
    raised_ = 0;
    has_normal_ = false;
    return call_->begin(in, scratch);
  }

  void compute(const Region& region, Rows in, Rows out, std::byte* memory) override {
    std::feclearexcept(kFlags);
    call_->compute(region, in, out, memory);
    if (const int raised = std::fetestexcept(kFlags); (raised & ~raised_) != 0) raised_ |= raised;
    const Range pixels = region.pixels_in(result());
    look_for_normal({pixels.count, region.channels.count}, out.from(pixels.first, region.channels.first));
  }

  void end() override {
    const PlanValue& value = *result().source;
    if ((raised_ & FE_OVERFLOW) != 0) throw OutOfHalfRange{value, OutOfHalfRange::Side::kAbove};
    if (value.underflow_matters && (raised_ & FE_UNDERFLOW) != 0 && !has_normal_)
      throw OutOfHalfRange{value, OutOfHalfRange::Side::kBelow};
  }

  bool accepts_pitch(const PreparedValue& value) const override { return call_->accepts_pitch(value); }
  bool may_overwrite(const PreparedValue& input) const override { return call_->may_overwrite(input); }
  double operations() const override { return call_->operations(); }

 private:
  static constexpr int kFlags = FE_OVERFLOW | FE_UNDERFLOW;

  // Most tensors have a few elements that underflow, and a normal one among their first.
  void look_for_normal(Extent extent, Rows rows) {
    if (result().source->underflow_matters && !has_normal_ && any_element(extent, rows, is_normal))
      has_normal_ = true;
  }

  CallPtr call_;
  ThreadPool& pool_;
  std::atomic<int> raised_ = 0;
  std::atomic<bool> has_normal_ = false;
};

}  // namespace

CallPtr watch_half_range(CallPtr call, CpuContext& cpu) {
  const bool only_copies =
      !call->steps().back().step->op.traits().makes_new_values() || !call->overlaps().empty();
  if (only_copies || !call->result().source->is_narrowed || call->result().element != ElementType::kF16)
    return call;
  return std::make_unique<WatchedCall>(std::move(call), cpu.pool);
}

}  // namespace onnxplan::cpu
