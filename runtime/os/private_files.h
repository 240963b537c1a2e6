#pragma once

#include <cstddef>
#include <string>
#include <vector>

// A cache of programs is code, so it is trusted only where nobody else could have written it.
namespace onnxplan::os {

// Makes a folder that only this user may enter, with its parents. One of the user's that others could write
// to is emptied as it is closed to them. Returns false if the folder is someone else's.
bool make_private_folder(const std::string& path);

// Fails unless the file is this user's, and nobody else may write to it.
std::vector<std::byte> read_private_file(const std::string& path);

}  // namespace onnxplan::os
