#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "onnxplan/onnxplan_cpp.h"
#include "runtime/base/buffer.h"

// The kept plans, as the subjects of tests that need some plan and some inputs for it.
namespace onnxplan::test {

std::vector<std::string> kept_plan_names();
Buffer kept_plan(const std::string& name);

// Inputs that any of the kept plans accepts: indices and bools are 1, and dynamic sizes `size`.
class MadeUpInputs {
 public:
  MadeUpInputs(const Plan& plan, int64_t size);

  void set_floats(float value);
  // Sets them and runs. It allocates nothing itself.
  onnxplan_status run(onnxplan_executor* executor) const;

 private:
  struct Input {
    onnxplan_type type;
    std::vector<int64_t> shape;
    Buffer data;
  };
  std::vector<Input> inputs_;
};

// The bytes of all the last run's outputs. Empty if there are none.
std::string output_bytes(onnxplan_executor* executor);

// Those of one run by a new executor. Empty after any failure.
std::string answer_of(const Plan& plan, int64_t size = 2, size_t threads = 1);

inline Plan opened(const Buffer& bytes) {
  Result<Plan> plan = Plan::from_memory(bytes.data(), bytes.size());
  REQUIRE_MESSAGE(bool(plan), plan.message());
  return *std::move(plan);
}

}  // namespace onnxplan::test
