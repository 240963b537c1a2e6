#pragma once

#include <string>

namespace onnxplan::os {

// The project's folder in the user's cache, which may not exist yet. Empty for a user with no home.
std::string cache_folder();
// Makes its parents too.
void make_folder(const std::string& path);
bool exists(const std::string& path);

}  // namespace onnxplan::os
