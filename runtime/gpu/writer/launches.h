#pragma once

#include <deque>
#include <map>

#include "runtime/gpu/device/device.h"
#include "runtime/gpu/writer/kernel.h"

namespace onnxplan::gpu {

// Several ways to run one kernel. `problem` names its sizes, and the variants come with the best guess first.
struct Choice {
  std::string problem;
  std::vector<std::string> variants;
};

struct Tuned {
  std::string variant;
  size_t tried = 0;
};
using TunedByProblem = std::map<std::string, Tuned>;

// What one call asks of the device.
struct Launches {
  DeviceInfo device;  // With a max_group that is a power of two.
  const TunedByProblem* tuned = nullptr;

  std::deque<Kernel> kernels;
  size_t scratch_bytes = 0;
  std::vector<Choice> choices;

  Kernel& add(std::string_view kind, std::string_view body) {
    return kernels.emplace_back(kind, std::string(body));
  }

  // The index of the variant that the tuner found, or else 0.
  size_t choose(Choice choice) {
    const auto found = tuned->find(choice.problem);
    const Choice& kept = choices.emplace_back(std::move(choice));
    for (size_t index = 0; found != tuned->end() && index < kept.variants.size(); ++index) {
      if (kept.variants[index] == found->second.variant) return index;
    }
    return 0;
  }
};

}  // namespace onnxplan::gpu
