#pragma once

#include <string>

namespace onnxplan::importer::file {

// The path of the file that a model names as its external data. Fails if the name or a symbolic link leads
// out of the model's folder, since a model from a stranger could then copy any readable file into its plan.
//
// A model that is itself a link may keep its data in the same way: beside the real model, or in the store of
// Hugging Face's cache.
std::string locate_data(const std::string& model_path, const std::string& location);

}  // namespace onnxplan::importer::file
