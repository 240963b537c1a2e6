#include "tools/pictures/picture.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#include <stb/stb_image.h>

#include <algorithm>
#include <memory>

#include "runtime/base/error.h"
#include "runtime/tensor/tensor_type.h"
#include "tools/files/whole_file.h"
#include "tools/pictures/netpbm.h"
#include "tools/pictures/orientation.h"

namespace onnxplan::tools {
namespace {

int64_t most_pixels = 120'000'000;

// Given memory, stb takes whatever lies past its end for zeros. A stream can tell that it asked for more.
struct Stream {
  std::string_view rest;
  bool ran_dry = false;

  static int read(void* user, char* bytes, int count) {
    auto& stream = *static_cast<Stream*>(user);
    stream.ran_dry |= stream.rest.empty() && count > 0;
    const auto copied = static_cast<int>(stream.rest.copy(bytes, static_cast<size_t>(count)));
    skip(user, copied);
    return copied;
  }
  static void skip(void* user, int count) {
    std::string_view& rest = static_cast<Stream*>(user)->rest;
    rest.remove_prefix(std::min(rest.size(), static_cast<size_t>(count)));
  }
  static int is_at_end(void* user) { return static_cast<Stream*>(user)->rest.empty() ? 1 : 0; }
};

constexpr stbi_io_callbacks kCallbacks{Stream::read, Stream::skip, Stream::is_at_end};

Picture decode_with_stb(std::string_view file) {
  int width = 0;
  int height = 0;
  int stored_channels = 0;
  Stream stream{file};
  require(stbi_info_from_callbacks(&kCallbacks, &stream, &width, &height, &stored_channels) != 0,
          "it is no PNG, JPEG, BMP or PPM picture, or its header is damaged");
  // A BMP that is stored from the top has a negative height.
  const Extents declared{std::abs(int64_t{height}), width};
  check_picture_size(declared[0], declared[1]);
  const int channels = stored_channels < 3 ? 1 : 3;

  stream = {file};
  const std::unique_ptr<uint16_t, decltype(&stbi_image_free)> levels(
      stbi_load_16_from_callbacks(&kCallbacks, &stream, &width, &height, &stored_channels, channels),
      stbi_image_free);
  require(!stream.ran_dry, "the picture is cut short");
  if (!levels) invalid("the picture is damaged, cut short or of a rare kind: {}", stbi_failure_reason());
  require(declared == Extents{height, width}, "the picture has two sizes");
  Picture picture(height, width, channels, UINT16_MAX);
  std::copy_n(levels.get(), picture.levels.size(), picture.levels.begin());
  return picture;
}

}  // namespace

int64_t pixel_limit() { return most_pixels; }
void set_pixel_limit(int64_t pixels) { most_pixels = pixels; }

Picture::Picture(int64_t height, int64_t width, int64_t channels, uint16_t white)
    : height(height), width(width), channels(channels), white(white) {
  check_picture_size(height, width);
  levels.resize(static_cast<size_t>(height * width * channels));
}

void check_picture_size(int64_t height, int64_t width) {
  require(height > 0 && width > 0, "the picture has no pixels");
  if (height > most_pixels / width) {
    fail(Fault::kLimit, "a picture {} high and {} wide is past the limit of {} pixels", height, width,
         most_pixels);
  }
}

bool is_picture(std::string_view bytes) {
  return bytes.starts_with("\x89PNG") || bytes.starts_with("\xFF\xD8\xFF") || bytes.starts_with("BM") ||
         is_netpbm(bytes);
}

Picture decode_picture(std::string_view bytes) {
  return is_netpbm(bytes) ? decode_netpbm(bytes) : upright(decode_with_stb(bytes), bytes);
}

bool has_picture_extension(std::string_view path) {
  return has_extension(path, {"png", "jpg", "jpeg", "jfif", "bmp", "ppm", "pgm", "pnm"});
}

}  // namespace onnxplan::tools
