#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/exec/lone_step.h"
#include "runtime/exec/program_runner.h"
#include "runtime/ops/control/control_flow.h"
#include "runtime/tensor/size_limit.h"

namespace onnxplan {
namespace {

// One output of every trip, stacked.
class Stack {
 public:
  // With no trips, only the compiler's view of the body tells the type.
  void reset(const TensorType& expected) {
    stacked_ = {expected.element, {0}, memory_.reserve(0)};
    for (const Dim dim : expected.shape.value_or(Shape())) stacked_.extents.push_back(dim.number_or(0));
  }

  void push(const Tensor& item, RunEnvironment& environment) {
    if (stacked_.extents[0] == 0) {
      stacked_.element = item.element;
      stacked_.extents = item.extents;
      stacked_.extents.insert(0, 0);
    }
    require(item.element == stacked_.element && item.extents == stacked_.extents.slice(1, stacked_.rank()),
            "a scanned output changed to {} after it had been stacked as {}", item.type(), stacked_.type());
    const size_t used = stacked_.bytes();
    ++stacked_.extents[0];
    check_size(stacked_.type(), environment.limits);
    environment.tally.count(counted_, stacked_.bytes());
    if (stacked_.bytes() > memory_.size()) {
      Buffer larger(2 * stacked_.bytes());
      std::memcpy(larger.data(), memory_.data(), used);
      memory_ = std::move(larger);
      stacked_.data = memory_.data();
    }
    if (item.bytes() != 0) std::memcpy(memory_.data() + used, item.data, item.bytes());
  }

  const Tensor& stacked() const { return stacked_; }

 private:
  Buffer memory_;
  MemoryTally::Entry counted_;
  Tensor stacked_;
};

bool draws_random_numbers(const Step& step) {
  return step.op.traits().role == Role::kRandom || std::ranges::any_of(step.bodies, [](const Program& body) {
           return std::ranges::any_of(body.steps, draws_random_numbers);
         });
}

// If not, the first trip's condition is that of them all.
bool condition_may_change(const Program& body, size_t carried) {
  std::vector<bool> changes(body.values.size());
  changes[body.inputs[0]] = true;
  for (size_t index = 0; index < carried; ++index)
    changes[body.inputs[ops::Loop::kFirstCarried + index]] = true;
  for (const Step& step : body.steps) {
    const bool follows = draws_random_numbers(step) || std::ranges::any_of(step.inputs, [&](ValueId id) {
                           return id != kNoValue && changes[id];
                         });
    for (const ValueId id : step.outputs) changes[id] = follows;
  }
  return changes[body.outputs[0]];
}

class LoopStep final : public LoneStep {
 public:
  LoopStep(const Step& step, ProgramState& state, RunEnvironment& environment)
      : LoneStep(step, state, environment),
        program_(step.bodies[0]),
        body_(program_, environment),
        carried_(static_cast<size_t>(step.op.as<ops::Loop>()->carried)),
        stacks_(step.outputs.size() - carried_.size()),
        may_end_early_(condition_may_change(program_, carried_.size())) {}

 private:
  static constexpr size_t kFirstCarried = ops::Loop::kFirstCarried;

  // Trips write to the two destinations in turn, so each reads what the last one wrote with no copy.
  struct Carried {
    Tensor current;
    std::array<Destination, 2> destinations;
  };

  void run_checked() override {
    const int64_t trips = input(0) != nullptr ? input(0)->tensor.get<int64_t>(0) : INT64_MAX;
    bool goes_on = input(1) == nullptr || input(1)->tensor.get<bool>(0);
    start();
    for (trip_ = 0; trip_ < trips && goes_on; ++trip_) {
      const int64_t certain_trips = trip_ > 0 && !may_end_early_ ? trips : trip_ + 1;
      if (certain_trips > environment_.limits.loop_trips)
        fail(Fault::kLimit, "it is past the loop trip limit of {}", environment_.limits.loop_trips);
      environment_.activity.check();  // A body may have no calls.
      goes_on = run_trip();
    }
    for (size_t index = 0; index < step_.outputs.size(); ++index) {
      output(index).tensor =
          index < carried_.size() ? carried_[index].current : stacks_[index - carried_.size()].stacked();
    }
  }

  void start() {
    static constexpr bool kTrue = true;
    body_.set_input(0, single(0, ElementType::kI64, &trip_));
    body_.set_input(1, single(1, ElementType::kBool, &kTrue));
    for (size_t index = kFirstCarried; index < step_.inputs.size(); ++index) {
      if (index - kFirstCarried < carried_.size()) {
        carried_[index - kFirstCarried].current = input(index)->tensor;
      } else {
        body_.set_input(index, input(index)->tensor, input(index)->is_shape_arithmetic);
      }
    }
    for (size_t index = 0; index < stacks_.size(); ++index) {
      stacks_[index].reset(program_.value(program_.outputs[1 + carried_.size() + index]).type);
    }
  }

  // Bodies declare these as scalars or as lists of one.
  Tensor single(size_t body_input, ElementType element, const void* data) const {
    return {element, Extents(program_.value(program_.inputs[body_input]).type.has_rank(1) ? 1 : 0, 1), data};
  }

  bool run_trip() {
    for (size_t index = 0; index < carried_.size(); ++index) {
      body_.set_input(kFirstCarried + index, carried_[index].current);
      body_.set_destination(1 + index, &carried_[index].destinations[static_cast<size_t>(trip_ % 2)]);
    }
    body_.run();
    for (size_t index = 0; index < carried_.size(); ++index)
      carried_[index].current = body_.delivered(1 + index);
    for (size_t index = 0; index < stacks_.size(); ++index) {
      stacks_[index].push(body_.output(1 + carried_.size() + index).tensor, environment_);
    }
    const Tensor& condition = body_.output(0).tensor;
    require(condition.size() == 1, "the body's condition is {}, expected one element", condition.type());
    return condition.get<bool>(0);
  }

  const Program& program_;
  ProgramRunner body_;
  std::vector<Carried> carried_;
  std::vector<Stack> stacks_;
  bool may_end_early_;
  int64_t trip_ = 0;
};

}  // namespace

std::unique_ptr<LoneStep> make_loop_step(const Step& step, ProgramState& state, RunEnvironment& environment) {
  require(static_cast<size_t>(step.op.as<ops::Loop>()->carried) <= step.outputs.size(),
          "it has too few outputs");
  return std::make_unique<LoopStep>(step, state, environment);
}

}  // namespace onnxplan
