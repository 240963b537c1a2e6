#include "tools/measure/peak.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <vector>

// peak_loops.cc defines these for each instruction set of the build. Each returns the operations that it did.
#define ONNXPLAN_DECLARE_LOOPS(set)      \
  namespace onnxplan::kernels::set {     \
  double multiply_floats(size_t rounds); \
  double multiply_bytes(size_t rounds);  \
  }
ONNXPLAN_DECLARE_LOOPS(scalar)
ONNXPLAN_DECLARE_LOOPS(avx2)
ONNXPLAN_DECLARE_LOOPS(avx512)
ONNXPLAN_DECLARE_LOOPS(vnni)
ONNXPLAN_DECLARE_LOOPS(neon)
ONNXPLAN_DECLARE_LOOPS(dot)
ONNXPLAN_DECLARE_LOOPS(i8mm)

namespace onnxplan::tools {
namespace {

using Clock = std::chrono::steady_clock;
using Loop = double (*)(size_t rounds);

constexpr size_t kRounds = 2000;
constexpr int kBursts = 8;
constexpr std::chrono::microseconds kBurst{2500};

// The loops for floats and for bytes, with the instructions that the kernels use at that cap.
std::pair<Loop, Loop> loops_for([[maybe_unused]] kernels::Isa isa) {
  using namespace kernels;
#if defined(__x86_64__)
  if (isa == Isa::kAvx2) return {avx2::multiply_floats, avx2::multiply_bytes};
  if (isa == Isa::kAvx512) return {avx512::multiply_floats, avx2::multiply_bytes};
  if (isa == Isa::kVnni) return {avx512::multiply_floats, vnni::multiply_bytes};
#elif defined(__aarch64__)
  if (isa == Isa::kNeon) return {neon::multiply_floats, neon::multiply_bytes};
  if (isa == Isa::kDot) return {neon::multiply_floats, dot::multiply_bytes};
  if (isa == Isa::kI8mm) return {neon::multiply_floats, i8mm::multiply_bytes};
#endif
  return {scalar::multiply_floats, scalar::multiply_bytes};
}

// The threads share each burst's time, so two on one core count as one. The best burst is the least
// disturbed.
double best_rate(Loop loop, size_t threads) {
  const Clock::time_point start = Clock::now();
  const auto work = [&] {
    std::vector<double> operations(kBursts);
    while (true) {
      const double done = loop(kRounds);
      const auto burst = static_cast<size_t>((Clock::now() - start) / kBurst);
      if (burst >= operations.size()) return operations;
      operations[burst] += done;
    }
  };
  std::vector<std::future<std::vector<double>>> others;
  for (size_t index = 1; index < threads; ++index) others.push_back(std::async(std::launch::async, work));
  std::vector<double> sums = work();
  for (auto& other : others) std::ranges::transform(sums, other.get(), sums.begin(), std::plus());
  // A busy or emulated machine may finish nothing in time.
  if (std::ranges::max(sums) == 0) {
    const Clock::time_point again = Clock::now();
    const double done = loop(kRounds);
    return done / std::chrono::duration<double, std::nano>(Clock::now() - again).count();
  }
  return std::ranges::max(sums) / static_cast<double>(std::chrono::nanoseconds(kBurst).count());
}

}  // namespace

Peak measure_peak(kernels::Isa isa, size_t threads) {
  const auto [floats, bytes] = loops_for(isa);
  return {best_rate(floats, threads), best_rate(bytes, threads)};
}

}  // namespace onnxplan::tools
