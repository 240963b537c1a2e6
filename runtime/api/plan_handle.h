#pragma once

#include <string>
#include <vector>

#include "onnxplan/onnxplan.h"
#include "runtime/plan/plan.h"

namespace onnxplan::api {

// A port with the name and the shape that it points to, so it must not move.
struct OwnedPort : onnxplan_port {
  std::string owned_name;
  Extents owned_shape;
};

}  // namespace onnxplan::api

struct onnxplan_plan {
  explicit onnxplan_plan(std::shared_ptr<const onnxplan::Plan> opened);

  std::shared_ptr<const onnxplan::Plan> plan;  // Shared with the executors.
  std::vector<onnxplan::api::OwnedPort> inputs;
  std::vector<onnxplan::api::OwnedPort> outputs;
};
