#pragma once

#include <string>
#include <vector>

namespace onnxplan::tools {

// A picture or a .npy file for each of the model's inputs, in its order.
using SamplePaths = std::vector<std::string>;

// `path` is a folder, a list or one sample. For several inputs a sample is a folder, with files that are
// named after them. The result is never empty, and its order does not depend on the file system.
std::vector<SamplePaths> find_samples(const std::string& path, const std::vector<std::string>& input_names);

}  // namespace onnxplan::tools
