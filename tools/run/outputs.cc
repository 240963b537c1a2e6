#include "tools/run/outputs.h"

#include <cmath>
#include <filesystem>

#include "runtime/os/folders.h"
#include "tools/arrays/npy.h"
#include "tools/console/console.h"
#include "tools/files/formats.h"
#include "tools/files/read_files.h"
#include "tools/files/whole_file.h"
#include "tools/run/output_pictures.h"
#include "tools/run/output_sound.h"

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

std::vector<size_t> picture_outputs(const Model& model, const std::vector<Tensor>& outputs) {
  std::vector<size_t> found;
  std::vector<std::string> types;
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (is_picture_shaped(outputs[index])) found.push_back(index);
    types.push_back(text("'{}' {}", model.outputs[index].name, outputs[index].type()));
  }
  require(!found.empty(), "no output is a picture with 1 or 3 channels: the plan gives {}", joined(types));
  return found;
}

bool is_array_file(const std::string& path) { return has_npy_extension(path) || is_stdout(path); }

std::string path_in(const std::string& folder, size_t output, std::string_view extension) {
  return text("{}/output_{}.{}", folder, output, extension);
}

}  // namespace

OutputsReport summarize_outputs(const Model& model, const std::vector<Tensor>& outputs) {
  OutputsReport report;
  for (size_t index = 0; index < outputs.size(); ++index) {
    report.outputs.push_back(summarize(model.outputs[index].name, outputs[index]));
    add_best(report.outputs.back(), outputs[index], model.annotations.labels);
  }
  return report;
}

void check_destination(const Model& model, const InputData& inputs, const OutputArguments& arguments) {
  const std::string& path = arguments.path;
  check_not_read(path);
  if (has_extension(path, {"png"})) return;
  if (has_wav_extension(path)) {
    output_rate(model, inputs);
  } else if (is_array_file(path)) {
    require(model.outputs.size() == 1,
            "{} holds one array, but the plan has {} outputs; -o DIR writes them all", path,
            model.outputs.size());
  } else {
    const std::optional<Format> format = format_by_name(path);
    std::error_code missing;
    require(
        !format || std::filesystem::is_directory(path, missing),
        "-o {} is named like {}, but it writes a .npy, .png or .wav file, or a folder; for a folder, end the "
        "name with /",
        path, format ? format->name : "");
    for (size_t index = 0; index < model.outputs.size(); ++index) {
      check_not_read(path_in(path, index, "npy"));
      if (arguments.as_pictures || arguments.levels) check_not_read(path_in(path, index, "png"));
    }
  }
}

void write_outputs(const Model& model, const InputData& inputs, const std::vector<Tensor>& outputs,
                   const OutputArguments& arguments) {
  if (has_wav_extension(arguments.path)) {
    SoundOutput sound(model, inputs);
    sound.add_run(outputs);
    return sound.write(arguments.path);
  }
  const bool bgr = model.annotations.recipe.value_or(PictureRecipe()).bgr;
  if (has_extension(arguments.path, {"png"})) {
    const size_t index = picture_outputs(model, outputs).front();
    if (outputs.size() > 1)
      print_note(text("{} gets output '{}' alone; -o DIR --png writes all", arguments.path,
                      model.outputs[index].name));
    return write_pictures(outputs[index], arguments.path, arguments.levels, bgr);
  }
  if (is_array_file(arguments.path)) return write_npy(outputs.front(), arguments.path);
  os::make_folder(arguments.path);
  for (size_t index = 0; index < outputs.size(); ++index)
    write_npy(outputs[index], path_in(arguments.path, index, "npy"));
  if (!arguments.as_pictures && !arguments.levels) return;
  for (const size_t index : picture_outputs(model, outputs))
    write_pictures(outputs[index], path_in(arguments.path, index, "png"), arguments.levels, bgr);
}

}  // namespace onnxplan::tools
