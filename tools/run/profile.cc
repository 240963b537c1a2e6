#include "tools/run/profile.h"

#include <algorithm>
#include <unordered_map>

#include "tools/run/timing.h"

namespace onnxplan::tools {
namespace {

// More would only cost memory: each step keeps one sample a run.
constexpr size_t kMostDefaultRuns = 200;
// A trace takes whole runs until it has this many events.
constexpr size_t kEnoughEvents = 20'000;

std::vector<TensorType> types_of(const std::vector<PreparedValue*>& values) {
  std::vector<TensorType> types;
  for (const PreparedValue* value : values) {
    if (value != nullptr) types.push_back({value->element, Shape::from(value->extents)});
  }
  return types;
}

// The peak that a call is held against. There is none for a GPU, or for f16.
double peak_for(const Call& call, const Executor& executor, const Peak& peak) {
  const PreparedValue* input = call.step().input(0);
  if (input == nullptr || (executor.gpu_times() && executor.target_of(*call.step().step) != Target::kCpu))
    return 0;
  const PreparedValue* second = call.step().input(1);
  if (is_byte(input->element) || (second != nullptr && is_byte(second->element))) return peak.bytes;
  return input->element == ElementType::kF32 ? peak.floats : 0;
}

ProfileReport::Step describe_call(const Call& call) {
  std::vector<std::string_view> labels;
  for (const PreparedStep& fused : call.steps()) labels.push_back(fused.step->op.label());
  return {{.op = joined(labels, "+"), .kernel = call.kernel()},
          call.step().step->name,
          types_of(call.step().inputs),
          types_of(call.steps().back().outputs)};
}

class Profiler : public Observer {
 public:
  Profiler(Executor& executor, ProfileReport& report, bool keeps_events)
      : executor_(executor), report_(report), runs_(report.runs), keeps_events_(keeps_events) {
    executor.set_observer(this);
  }
  ~Profiler() override { executor_.set_observer(nullptr); }

  std::vector<ProfileReport::Step> measure() {
    for (run_ = 0; run_ < runs_; ++run_) {
      keeps_events_ &= report_.events.size() < kEnoughEvents;
      const double start_ms = clock_.ms();
      executor_.run();
      if (keeps_events_) report_.events.push_back({std::nullopt, start_ms, clock_.ms() - start_ms});
    }
    std::vector<ProfileReport::Step> steps;
    for (Record& record : records_) {
      record.step.calls /= static_cast<double>(runs_);
      record.step.operations /= static_cast<double>(runs_);
      record.step.ms = quantile(std::move(record.ms_by_run), 0.5);
      steps.push_back(std::move(record.step));
    }
    return steps;
  }

  void before(const Call& call) override {
    // Calls come and go as shapes change; the plan's steps stay.
    const auto [entry, is_new] = record_of_.try_emplace(call.step().step, records_.size());
    if (is_new) records_.push_back({{}, std::vector<double>(runs_)});
    open_.push_back({.record = entry->second, .start_ms = clock_.ms()});
  }

  void after(const Call& call) override {
    const double ms = clock_.ms() - open_.back().start_ms;
    if (keeps_events_) report_.events.push_back({open_.back().record, open_.back().start_ms, ms});
    Record& record = records_[open_.back().record];
    if (record.step.calls == 0) {
      record.step = describe_call(call);  // Only now are all its shapes known.
      record.step.peak_gflops = peak_for(call, executor_, report_.peak);
    }
    record.step.calls += 1;
    record.step.operations += call.operations();
    record.ms_by_run[run_] += ms - open_.back().bodies_ms;
    open_.pop_back();
    if (!open_.empty()) open_.back().bodies_ms += ms;
  }

 private:
  struct Record {
    ProfileReport::Step step;
    std::vector<double> ms_by_run;
  };
  struct OpenCall {
    size_t record = 0;
    double bodies_ms = 0;
    double start_ms = 0;
  };

  Executor& executor_;
  ProfileReport& report_;
  size_t runs_;
  bool keeps_events_;
  Stopwatch clock_;
  size_t run_ = 0;
  std::vector<Record> records_;
  std::unordered_map<const Step*, size_t> record_of_;
  std::vector<OpenCall> open_;
};

std::vector<ProfileReport::Cost> sum_by_operator(const std::vector<ProfileReport::Step>& steps) {
  std::vector<ProfileReport::Cost> sums;
  for (const ProfileReport::Step& step : steps) {
    const auto is_alike = [&](const auto& sum) {
      return sum.op == step.op && sum.kernel == step.kernel && sum.peak_gflops == step.peak_gflops;
    };
    auto sum = std::ranges::find_if(sums, is_alike);
    if (sum == sums.end())
      sum = sums.insert(sum, {.op = step.op, .kernel = step.kernel, .peak_gflops = step.peak_gflops});
    sum->calls += step.calls;
    sum->ms += step.ms;
    sum->operations += step.operations;
  }
  std::ranges::sort(sums, std::ranges::greater(), &ProfileReport::Cost::ms);
  return sums;
}

}  // namespace

ProfileReport profile(Executor& executor, std::optional<size_t> runs, bool keeps_events) {
  ProfileReport report{.placement = placement_of(executor),
                       .peak = measure_peak(executor.isa().needs, executor.threads()),
                       .runs = runs.value_or(std::min(warm_up(executor), kMostDefaultRuns))};
  report.steps = Profiler(executor, report, keeps_events).measure();
  report.operators = sum_by_operator(report.steps);
  for (const ProfileReport::Cost& cost : report.operators) {
    report.total_ms += cost.ms;
    if (cost.kernel == kReferenceKernel) report.reference_ms += cost.ms;
  }
  return report;
}

}  // namespace onnxplan::tools
