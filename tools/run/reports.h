#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/exec/executor.h"

// What onnxrun can report, as plain data with one form for people and one for programs.
namespace onnxplan::tools {

// What an executor really uses.
struct Placement {
  std::string_view target;
  std::string_view isa;
  size_t threads = 0;
};

Placement placement_of(const Executor& executor);

struct NamedType {
  std::string_view name;
  TensorType type;
};

struct OutputsReport {
  struct Output {
    std::string_view name;
    TensorType type;
    std::vector<double> first_values;
    size_t count = 0;
    size_t nan_count = 0;
    double min = 0;  // These leave NaN out.
    double max = 0;
    double mean = 0;
    size_t argmax = 0;  // Counted in row-major order.
  };
  std::vector<Output> outputs;
};

struct InfoReport {
  struct Step {
    std::string_view op;
    std::string_view name;
    std::string definition;  // With the attributes.
    std::string_view target;
    TensorType type;          // Of the first output.
    size_t depth = 0;         // A body's steps follow the step that owns it, one level deeper.
    size_t body = 0;          // Which of the owner's bodies.
    bool is_widened = false;  // The plan allows f16, but this target computes it in f32.
  };
  Placement placement;
  std::vector<NamedType> inputs;
  std::vector<NamedType> outputs;
  std::vector<Step> steps;
  size_t weight_bytes = 0;
  std::optional<size_t> arena_bytes;
  std::string arena_inputs;  // The shapes that the arena is for, unless the plan fixes them.
};

struct BenchReport {
  Placement placement;
  size_t runs = 0;
  double load_ms = 0;  // From opening the plan to being ready to run.
  double first_ms = 0;
  double min_ms = 0;
  double median_ms = 0;
  double p99_ms = 0;
  size_t arena_bytes = 0;
};

struct ProfileReport {
  // For one inference.
  struct Cost {
    std::string op;
    std::string kernel;
    double calls = 0;
    double ms = 0;
    double operations = 0;

    double gflops() const { return ms > 0 ? operations / ms / 1e6 : 0; }
  };
  struct Step : Cost {
    std::string_view name;
    std::vector<TensorType> inputs;  // In its first call.
    std::vector<TensorType> outputs;
  };
  Placement placement;
  size_t runs = 0;
  std::vector<Step> steps;      // In running order.
  std::vector<Cost> operators;  // One for each operator and kernel, the slowest first.
  double total_ms = 0;
  double reference_ms = 0;

  double share(double ms) const { return total_ms > 0 ? ms / total_ms : 0; }
};

std::string to_text(const OutputsReport& report);
std::string to_text(const InfoReport& report);
std::string to_text(const BenchReport& report);
std::string to_text(const ProfileReport& report);

std::string to_json_text(const OutputsReport& report);
std::string to_json_text(const InfoReport& report);
std::string to_json_text(const BenchReport& report);
std::string to_json_text(const ProfileReport& report);

}  // namespace onnxplan::tools
