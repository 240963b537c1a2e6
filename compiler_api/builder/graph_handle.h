#pragma once

#include <deque>
#include <optional>
#include <set>

#include "compiler/graph/graph.h"
#include "onnxplan/builder.h"
#include "runtime/api/boundary/boundary.h"

namespace onnxplan::api {

// A value as the caller knows it. The graph holds quantized ones as ONNX does, as plain integers between
// conversions, so that they take the same route through the mutators as an imported model's.
struct Built {
  compiler::Value* value = nullptr;
  std::optional<Quantization> quantization;

  TensorType type() const {
    return {value->element(), value->type.shape, quantization.value_or(Quantization())};
  }
};

// Thrown on reading a failed value, so that the first reason is passed on as it is.
struct Failed {
  onnxplan_value value;
};

// Fails unless ONNX's conversions can hold it.
void check_affine(ElementType element, Affine affine);

}  // namespace onnxplan::api

struct onnxplan_graph {
  explicit onnxplan_graph(const onnxplan_graph_options& options);

  onnxplan_value add(const onnxplan::api::Built& built, std::string_view name);
  // For a catch block: a failed value with the exception as its reason.
  onnxplan_value add_failure() noexcept;
  const onnxplan::api::Built& find(onnxplan_value value) const;
  const onnxplan_port& port(onnxplan_value value) const { return entry(value).port; }

  // Makes a failed value's reason the thread's last error.
  onnxplan_status report(onnxplan_value value) const noexcept;

  onnxplan::compiler::Graph graph;
  bool channels_last;
  size_t operators = 0;  // Numbers those that have no name.
  std::set<std::string> input_names;
  std::set<std::string> output_names;
  onnxplan_value failed_port = ONNXPLAN_NO_VALUE;  // The first.

 private:
  struct Entry {
    onnxplan::api::Built built;
    onnxplan::api::OwnedPort port;
    onnxplan_status status = ONNXPLAN_OK;
    std::string reason;
  };

  const Entry& entry(onnxplan_value value) const;

  uint64_t tag_;  // The upper half of its values, which tells them from another graph's.
  std::deque<Entry> entries_;
};

namespace onnxplan::api {

// The failed value that needs no graph and no memory.
inline constexpr onnxplan_value kLostValue = UINT64_MAX;

// What every function that returns a value does on the way in and out.
onnxplan_value value_or_failure(onnxplan_graph* graph, const auto& work) noexcept {
  if (graph == nullptr) return kLostValue;
  try {
    return work();
  } catch (...) {
    return graph->add_failure();
  }
}

}  // namespace onnxplan::api
