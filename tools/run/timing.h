#pragma once

#include <chrono>

#include "tools/reports/reports.h"
#include "tools/runner/runner.h"

namespace onnxplan::tools {

class Stopwatch {
 public:
  double ms() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// The least sample that `share` of the samples do not exceed. There must be one.
double quantile(std::vector<double> samples, double share);

// Runs until caches and clocks have settled. Returns how many more runs fill about a second.
size_t warm_up(Runner& runner);

// Times an executor that is prepared and has not run yet. It leaves `load_ms` to the caller.
BenchReport bench(Runner& runner, std::optional<size_t> runs);

}  // namespace onnxplan::tools
