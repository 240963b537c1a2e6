#include "tools/data_sets/data_item.h"

#include <utility>

#include "tools/arrays/input_array.h"
#include "tools/console/console.h"
#include "tools/files/whole_file.h"
#include "tools/pictures/orientation.h"
#include "tools/pictures/picture_recipe.h"

namespace onnxplan::tools {
namespace {

Array with_batch_axis(Array array, const TensorType& type) {
  if (!type.has_rank(array.rank() + 1)) return array;
  Extents batched = array.extents;
  batched.insert(0, 1);
  if (fits(batched, type.shape)) array.extents = batched;
  return array;
}

}  // namespace

Array read_item(const std::string& path, std::string_view name, const TensorType& type,
                const PictureRecipe& recipe) {
  if (has_npy_extension(path))
    return as_input(with_batch_axis(decode_file(path, decode_npy), type), path, name, type);
  const os::MappedFile file(path);
  return picture_as_input(contents_of(file), path, name, type, recipe);
}

Array picture_as_input(std::string_view bytes, const std::string& path, std::string_view name,
                       const TensorType& type, const PictureRecipe& recipe) {
  static bool has_warned = false;
  const PictureFile file = while_reading(path, [&] { return decode_picture(bytes); });
  if (!file.exif.empty() && !reads_exif() && !std::exchange(has_warned, true))
    print_warning(text("{} and other photos may lie on their sides: this build reads no EXIF", path));
  return with_context([&] { return text("{} for input '{}'", path, name); },
                      [&] { return fit_picture(file.picture, recipe, type); });
}

}  // namespace onnxplan::tools
