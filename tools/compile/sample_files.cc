#include "tools/compile/sample_files.h"

#include <algorithm>
#include <cmath>

#include "runtime/base/error.h"
#include "tools/console/console.h"
#include "tools/console/progress.h"
#include "tools/data_sets/data_item.h"
#include "tools/files/read_files.h"

namespace onnxplan::tools {
namespace {

bool holds_nan(const Tensor& tensor) {
  return is_float(tensor.element) && std::ranges::any_of(converted(tensor, ElementType::kF32).view<float>(),
                                                         [](float number) { return std::isnan(number); });
}

}  // namespace

SampleFiles::SampleFiles(const std::string& path, const compiler::Graph& model)
    : recipe_(model.annotations()->recipe.value_or(PictureRecipe())) {
  for (const compiler::Value* input : model.inputs()) {
    names_.push_back(input->name);
    types_.push_back(input->type);
  }
  samples_ = find_samples(path, names_);
  for (const SamplePaths& paths : samples_) std::ranges::for_each(paths, note_read);
  const auto is_arrays = [](const SamplePaths& paths) {
    return std::ranges::all_of(paths, has_npy_extension);
  };
  if (recipe_ != PictureRecipe{.channels_last = recipe_.channels_last} &&
      std::ranges::all_of(samples_, is_arrays))
    print_note(text("the samples in {} are used as they are: the recipe applies only to pictures", path));
}

void SampleFiles::for_each(std::string_view purpose, const Visitor& visit) {
  if (!ProgressBar::is_visible() && purpose != last_purpose_)
    print_note(text("{} on {} sample{}", purpose, samples_.size(), samples_.size() == 1 ? "" : "s"));
  last_purpose_ = purpose;

  ProgressBar progress(last_purpose_, samples_.size());
  for (const SamplePaths& paths : samples_) {
    std::vector<Array> arrays;
    for (const std::string& path : paths) arrays.push_back(read(arrays.size(), path));
    const std::vector<Tensor> inputs(arrays.begin(), arrays.end());
    with_context([&] { return text("running {}", joined(paths)); }, [&] { visit(inputs); });
    progress.advance();
  }
}

Array SampleFiles::read(size_t input, const std::string& path) const {
  Array array = read_item(path, names_[input], types_[input], recipe_);
  require(!holds_nan(array), "{} holds NaN, which has no range: mend or remove that sample", path);
  return array;
}

}  // namespace onnxplan::tools
