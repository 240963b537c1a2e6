#pragma once

#include "runtime/plan/annotations.h"
#include "tools/arrays/array.h"
#include "tools/arrays/npy.h"
#include "tools/pictures/picture_file.h"

// An item of a data set, for validation or calibration: a picture, or a .npy file.
namespace onnxplan::tools {

inline bool names_item(std::string_view path) {
  return has_npy_extension(path) || has_picture_extension(path);
}

// An array may lack the batch axis.
Array read_item(const std::string& path, std::string_view name, const TensorType& type,
                const PictureRecipe& recipe);

// For a file that is already open. A build without libexif warns of the first photo that it cannot turn
// upright.
Array picture_as_input(std::string_view bytes, const std::string& path, std::string_view name,
                       const TensorType& type, const PictureRecipe& recipe);

}  // namespace onnxplan::tools
