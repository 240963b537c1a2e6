#include "tools/run/timing.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::tools {
namespace {

constexpr double kWarmUpMs = 50;
constexpr double kTimedMs = 1000;
constexpr double kFewestRuns = 5;
constexpr double kMostRuns = 10'000;

double time_run(Executor& executor) {
  const Stopwatch watch;
  executor.run();
  return watch.ms();
}

}  // namespace

double quantile(std::vector<double> samples, double share) {
  const auto rank = static_cast<ptrdiff_t>(std::ceil(share * static_cast<double>(samples.size())));
  const auto chosen = samples.begin() + std::max<ptrdiff_t>(rank - 1, 0);
  std::nth_element(samples.begin(), chosen, samples.end());
  return *chosen;
}

size_t warm_up(Executor& executor) {
  const Stopwatch watch;
  double runs = 0;
  do {
    executor.run();
    ++runs;
  } while (watch.ms() < kWarmUpMs);
  return static_cast<size_t>(std::clamp(runs * kTimedMs / watch.ms(), kFewestRuns, kMostRuns));
}

BenchReport bench(Executor& executor, std::optional<size_t> runs) {
  const double first_ms = time_run(executor);
  std::vector<double> times(runs.value_or(warm_up(executor)));
  std::vector<double> resident;
  const auto gpu = [&] { return executor.gpu_times().value_or(GpuTimes{}); };
  for (double& ms : times) {
    const double before = gpu().upload_ms;
    ms = time_run(executor);
    resident.push_back(ms - (gpu().upload_ms - before));
  }
  const BenchReport::OnGpu on_gpu{gpu().context_ms, quantile(resident, 0.5)};
  return {.placement = placement_of(executor),
          .runs = times.size(),
          .first_ms = first_ms,
          .min_ms = quantile(times, 0),
          .median_ms = quantile(times, 0.5),
          .p99_ms = quantile(times, 0.99),
          .gpu = executor.gpu_times() ? std::optional(on_gpu) : std::nullopt,
          .arena_bytes = executor.arena_bytes()};
}

}  // namespace onnxplan::tools
