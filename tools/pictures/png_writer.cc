#include "tools/pictures/png_writer.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

#include "tools/files/whole_file.h"
#include "tools/pictures/picture.h"

namespace onnxplan::tools {

void write_png(std::span<const uint8_t> levels, int64_t height, int64_t width, const std::string& path) {
  check_picture_size(height, width);
  const auto append = [](void* file, void* bytes, int count) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), static_cast<size_t>(count));
  };
  std::string file;
  const auto channels = static_cast<int>(std::ssize(levels) / (height * width));
  if (stbi_write_png_to_func(append, &file, static_cast<int>(width), static_cast<int>(height), channels,
                             levels.data(), 0) == 0) {
    throw std::bad_alloc();
  }
  write_file(path, {file});
}

}  // namespace onnxplan::tools
