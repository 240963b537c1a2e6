#include "tools/run/outputs.h"

#include <cmath>
#include <filesystem>

#include "tools/files/npy.h"

namespace onnxplan::tools {
namespace {

constexpr size_t kValuesShown = 10;

OutputsReport::Output summarize(std::string_view name, const Tensor& tensor) {
  OutputsReport::Output output{
      .name = name, .type = tensor.type(), .count = tensor.size(), .min = INFINITY, .max = -INFINITY};
  double sum = 0;
  for (size_t index = 0; index < output.count; ++index) {
    const auto value = tensor.get<double>(index);
    if (index < kValuesShown) output.first_values.push_back(value);
    if (std::isnan(value)) {
      ++output.nan_count;
      continue;
    }
    sum += value;
    output.min = std::min(output.min, value);
    if (value > output.max) {
      output.max = value;
      output.argmax = index;
    }
  }
  if (output.count > output.nan_count)
    output.mean = sum / static_cast<double>(output.count - output.nan_count);
  return output;
}

}  // namespace

OutputsReport summarize_outputs(const Program& program, const Executor& executor) {
  OutputsReport report;
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    report.outputs.push_back(summarize(program.output_names[index], executor.output(index)));
  }
  return report;
}

void write_outputs(const Program& program, const Executor& executor, const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(Fault::kSystem, "cannot make the folder {}: {}", folder, error.message());
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    write_npy(executor.output(index), text("{}/output_{}.npy", folder, index));
  }
}

}  // namespace onnxplan::tools
