#include "runtime/os/processor.h"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef __aarch64__
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include "runtime/base/text.h"
#include "runtime/os/cpu_quota.h"

namespace onnxplan::os {
namespace {

using kernels::Isa;

Isa detect_isa() {
#if defined(__x86_64__)
  // These also check that the operating system saves the wide registers.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::kScalar;
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
    return Isa::kAvx2;
  }
  return __builtin_cpu_supports("avx512vnni") ? Isa::kVnni : Isa::kAvx512;
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) == 0) return Isa::kNeon;
  return (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0 ? Isa::kI8mm : Isa::kDot;
#else
  return Isa::kScalar;
#endif
}

// The first number in one of a core's files under /sys, or -1.
long core_property(int core, std::string_view name) {
  std::FILE* file = std::fopen(text("/sys/devices/system/cpu/cpu{}/{}", core, name).c_str(), "re");
  if (file == nullptr) return -1;
  char line[32] = {};
  const bool read = std::fgets(line, sizeof line, file) != nullptr;
  std::fclose(file);
  return read ? std::strtol(line, nullptr, 10) : -1;
}

// The cores that the process may use, less the little ones, which would slow a run down.
size_t big_core_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  std::vector<long> capacities;
  std::vector<long> seen;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    // Hardware threads of one core share its arithmetic units, and so count once.
    const long first_sibling = core_property(core, "topology/thread_siblings_list");
    if (first_sibling >= 0 && std::find(seen.begin(), seen.end(), first_sibling) != seen.end()) continue;
    seen.push_back(first_sibling);
    capacities.push_back(std::max(core_property(core, "cpu_capacity"), 1L));
  }
  // A phone's middle cores have over 60% of the capacity of its prime core, and its little ones less.
  const long largest = *std::max_element(capacities.begin(), capacities.end());
  return static_cast<size_t>(std::count_if(capacities.begin(), capacities.end(),
                                           [&](long capacity) { return capacity * 5 > largest * 3; }));
}

}  // namespace

Isa best_isa() {
  static const Isa best = detect_isa();
  return best;
}

bool supports(Isa isa) {
  const Isa best = best_isa();
  return isa == Isa::kScalar || (isa <= best && (isa >= Isa::kNeon) == (best >= Isa::kNeon));
}

bool has_half_arithmetic() {
#if defined(__aarch64__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0;
#else
  return false;
#endif
}

bool can_emulate_halves() {
#if defined(__x86_64__)
  return best_isa() >= Isa::kAvx2 && __builtin_cpu_supports("f16c");
#else
  return false;
#endif
}

std::string_view name_of(Isa isa) {
  constexpr std::string_view kNames[] = {"scalar", "avx2", "avx512", "vnni", "neon", "dot", "i8mm"};
  return kNames[static_cast<size_t>(isa)];
}

size_t processor_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<size_t>(CPU_COUNT(&allowed))
                                                             : CPU_SETSIZE;
}

size_t default_threads() {
  const size_t cores = big_core_count();
  // Rounded down: workers spin, and a process that passes its quota is stopped for the rest of the period.
  const double allowed = std::min(cpu_quota().value_or(CPU_SETSIZE), static_cast<double>(cores));
  return std::max<size_t>(static_cast<size_t>(allowed), 1);
}

}  // namespace onnxplan::os
