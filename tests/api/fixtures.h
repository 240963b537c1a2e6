#pragma once

#include <doctest/doctest.h>

#include <vector>

#include "onnxplan/onnxplan_cpp.h"
#include "tests/api/internals/plans.h"

using Floats = std::vector<float>;

inline void succeed(const onnxplan::Status& status) { REQUIRE_MESSAGE(bool(status), status.message()); }

template <class T>
T value_of(onnxplan::Result<T> result) {
  succeed(result);
  return *std::move(result);
}

inline void check_failure(const onnxplan::Status& status, onnxplan_status code, const std::string& words) {
  INFO(status.message());
  CHECK(status.code() == code);
  CHECK(status.message().find(words) != std::string::npos);
}

// The plan is closed before the executor first runs.
inline onnxplan::Executor executor_for(const std::string& path, size_t threads = 1) {
  return value_of(onnxplan::Executor::create(value_of(onnxplan::Plan::open(path)), {.threads = threads}));
}

inline Floats floats_of(onnxplan::Executor& executor, size_t output) {
  const onnxplan::Tensor tensor = value_of(executor.output(output));
  return {tensor.values<float>(), tensor.values<float>() + tensor.size()};
}
