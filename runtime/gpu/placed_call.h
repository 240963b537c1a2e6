#pragma once

#include "runtime/gpu/bound_launches.h"
#include "runtime/gpu/lowerings/recipe.h"
#include "runtime/gpu/range_notes.h"
#include "runtime/gpu/transfers.h"

namespace onnxplan::gpu {

// A call on either side, with the transfers that it needs.
class PlacedCall : public Call {
 public:
  using Call::Call;

  void run(Scratch& scratch) final;

  virtual bool is_on_device() const { return false; }
  virtual void plan_transfers(TransferPlanner& planner) = 0;
  // Makes this the call that brings a segment's result back.
  void deliver(const PreparedValue& value, TransferPlanner& planner);
  // What enters a segment goes up before its first launch, when a copy waits for nothing.
  void hand_over_uploads(const Segment& segment, PlacedCall& first);
  void use_arena(DeviceMemory& memory, std::optional<size_t> bytes);
  // A segment's first call clears them. They are read whenever anything comes back, before the host uses it,
  // and after the last call.
  void use_notes(std::shared_ptr<RangeNotes> notes, bool is_first, bool is_last);

 protected:
  virtual void work(Scratch& scratch) = 0;
  void plan_read(Side side, const PreparedValue& value, TransferPlanner& planner);
  void plan_write(Side side, const PreparedValue& value, TransferPlanner& planner);

 private:
  struct CacheUse {
    std::shared_ptr<Twin> twin;
    void* const* base = nullptr;
    Side side = Side::kHost;
    bool is_written = false;
  };

  void bring_twins();
  void transfer(const std::vector<Transfer>& transfers, bool must_check);

  std::vector<CacheUse> caches_;
  std::vector<void* const*> host_reads_;  // Of incoming values, which an app's buffer may hold.
  std::vector<Transfer> before_;
  std::vector<Transfer> uploads_;
  std::vector<Transfer> after_;
  DeviceMemory* memory_ = nullptr;
  std::optional<size_t> arena_bytes_;  // Nothing in a segment that is all on the host.
  std::shared_ptr<RangeNotes> notes_;
  bool clears_notes_ = false;
  bool is_last_ = false;
};

// Wraps one of the CPU's. It accepts no pitch, so that what it touches moves as one block.
class HostCall final : public PlacedCall {
 public:
  explicit HostCall(std::unique_ptr<Call> call)
      : PlacedCall(call->steps(), call->kernel()), call_(std::move(call)) {}

  bool may_overwrite(const PreparedValue& input) const override { return call_->may_overwrite(input); }
  std::span<const Overlap> overlaps() const override { return call_->overlaps(); }
  double operations() const override { return call_->operations(); }
  void plan_transfers(TransferPlanner& planner) override;

 private:
  void work(Scratch& scratch) override { call_->run(scratch); }

  std::unique_ptr<Call> call_;
};

class DeviceCall final : public PlacedCall {
 public:
  // `parts` is the CPU's call for a step that only copies, if it names overlaps. It is never run.
  DeviceCall(Recipe recipe, std::unique_ptr<Call> parts);

  bool accepts_pitch(const PreparedValue& value) const override;
  bool may_overwrite(const PreparedValue& /*input*/) const override { return recipe_.may_run_in_place; }
  std::span<const Overlap> overlaps() const override {
    return parts_ ? parts_->overlaps() : Call::overlaps();
  }
  bool is_on_device() const override { return true; }
  double operations() const override { return recipe_.operations; }
  void plan_transfers(TransferPlanner& planner) override;

  Launches write(const DeviceInfo& device, const TunedByProblem& tuned) const;
  BoundLaunches& bind(const Launches& launches, KernelStore& store, SegmentLayout& layout,
                      DeviceMemory& memory);
  void follow_arena() { bound_->follow_arena(); }

 private:
  struct Use {
    const PreparedValue* value = nullptr;
    bool is_written = false;
  };

  void work(Scratch& scratch) override;
  bool copies_onto_itself(const Kernel& kernel) const;

  Recipe recipe_;
  std::unique_ptr<Call> parts_;
  std::optional<BoundLaunches> bound_;
  std::vector<Use> uses_;
};

}  // namespace onnxplan::gpu
