#pragma once

#include "compiler/calibrate/samples.h"
#include "compiler/graph/graph.h"
#include "tools/compile/find_samples.h"
#include "tools/pictures/picture_recipe.h"

namespace onnxplan::tools {

// Calibration's samples, read from their files one at a time, under a progress bar.
// Pictures follow the recipe that the model is annotated with.
class SampleFiles final : public compiler::Samples {
 public:
  SampleFiles(const std::string& path, const compiler::Graph& model);

  void for_each(std::string_view purpose, const Visitor& visit) override;

 private:
  Array read(size_t input, const std::string& path) const;

  std::vector<std::string> names_;
  std::vector<TensorType> types_;
  PictureRecipe recipe_;
  std::vector<SamplePaths> samples_;
  std::string last_purpose_;
};

}  // namespace onnxplan::tools
