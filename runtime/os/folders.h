#pragma once

#include <string>

namespace onnxplan::os {

// The project's folder in the user's cache, which may not exist yet. Empty for a user with no home.
std::string cache_folder();
// Makes its parents too.
void make_folder(const std::string& path);
bool exists(const std::string& path);

// These two serve a cache that other processes use too, so they pass over what they cannot do.
void touch(const std::string& path);
// Removes the files that were written or touched longest ago, until the rest fit.
void trim_folder(const std::string& path, size_t most_bytes);

}  // namespace onnxplan::os
