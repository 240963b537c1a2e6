#include "tools/run/outputs.h"

#include <cmath>

#include "runtime/os/folders.h"
#include "tools/arrays/npy.h"
#include "tools/console/console.h"
#include "tools/files/whole_file.h"
#include "tools/run/inputs.h"
#include "tools/run/output_pictures.h"

namespace onnxplan::tools {
namespace {

constexpr size_t kValuesShown = 10;
constexpr size_t kClassesShown = 5;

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

void add_best(OutputsReport::Output& output, const Tensor& scores, std::span<const std::string> labels) {
  if (labels.empty() || class_count(output.type) != std::ssize(labels)) return;
  for (size_t row = 0; row < scores.size() / labels.size(); ++row) {
    std::vector<OutputsReport::Class>& best = output.best.emplace_back();
    for (const Guess& guess : best_guesses(scores, row, kClassesShown))
      best.push_back({guess, labels[guess.index]});
  }
}

std::vector<size_t> picture_outputs(const Program& program, const std::vector<Tensor>& outputs) {
  std::vector<size_t> found;
  std::vector<std::string> types;
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (is_picture_shaped(outputs[index])) found.push_back(index);
    types.push_back(text("'{}' {}", program.output_names[index], outputs[index].type()));
  }
  require(!found.empty(), "no output is a picture with 1 or 3 channels: the plan gives {}", joined(types));
  return found;
}

}  // namespace

std::vector<Tensor> outputs_of(const Program& program, const Executor& executor) {
  std::vector<Tensor> outputs;
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    outputs.push_back(executor.output(index));
    outputs.back().quantization = &program.value(program.outputs[index]).type.quantization;
  }
  return outputs;
}

OutputsReport summarize_outputs(const Program& program, const std::vector<Tensor>& outputs) {
  OutputsReport report;
  for (size_t index = 0; index < outputs.size(); ++index) {
    report.outputs.push_back(summarize(program.output_names[index], outputs[index]));
    add_best(report.outputs.back(), outputs[index], annotations_of(program).labels);
  }
  return report;
}

void write_outputs(const Program& program, const std::vector<Tensor>& outputs,
                   const OutputArguments& arguments) {
  const bool bgr = annotations_of(program).recipe.value_or(PictureRecipe()).bgr;
  if (has_extension(arguments.path, {"png"})) {
    const size_t index = picture_outputs(program, outputs).front();
    if (outputs.size() > 1)
      print_note(text("{} gets output '{}' alone; -o DIR --png writes all", arguments.path,
                      program.output_names[index]));
    return write_pictures(outputs[index], arguments.path, arguments.levels, bgr);
  }
  if (has_npy_extension(arguments.path)) {
    require(outputs.size() == 1, "{} holds one array, but the plan has {} outputs; -o DIR writes them all",
            arguments.path, outputs.size());
    return write_npy(outputs.front(), arguments.path);
  }
  os::make_folder(arguments.path);
  const auto path_of = [&](size_t index, std::string_view extension) {
    return text("{}/output_{}.{}", arguments.path, index, extension);
  };
  for (size_t index = 0; index < outputs.size(); ++index) write_npy(outputs[index], path_of(index, "npy"));
  if (!arguments.as_pictures && !arguments.levels) return;
  for (const size_t index : picture_outputs(program, outputs))
    write_pictures(outputs[index], path_of(index, "png"), arguments.levels, bgr);
}

}  // namespace onnxplan::tools
