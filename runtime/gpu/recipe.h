#pragma once

#include "runtime/gpu/launches.h"

namespace onnxplan::gpu {

// How some steps will run on the device. The kernels are written later, when the values have their places.
struct Recipe {
  std::span<const PreparedStep> steps;
  std::string_view method;
  void (*write)(std::span<const PreparedStep> steps, Launches& launches) = nullptr;

  std::vector<const PreparedValue*> dense;  // Any other value may have a pitch.
  bool may_run_in_place = false;
  bool only_copies = false;  // The planner may then make views of the parts, as it does for the CPU.
  // Indices into an axis of `indexed_length`. The host checks them, since a kernel cannot fail.
  const PreparedValue* indices = nullptr;
  int64_t indexed_length = 0;
  double operations = 0;
};

// Nothing if the first of the `upcoming` steps has no kernel.
std::optional<Recipe> find_recipe(std::span<const PreparedStep> upcoming, const DeviceInfo& device);

}  // namespace onnxplan::gpu
