#include "tools/pictures/picture.h"

#include "runtime/base/error.h"

namespace onnxplan::tools {
namespace {

int64_t most_pixels = 120'000'000;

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

void lay_on_white(Picture& picture) {
  const auto colours = static_cast<size_t>(--picture.channels);
  const uint32_t white = picture.white;
  size_t kept = 0;
  for (size_t first = 0; first < picture.levels.size(); first += colours + 1) {
    const uint32_t alpha = picture.levels[first + colours];
    for (size_t channel = 0; channel < colours; ++channel) {
      const uint32_t darkness = white - picture.levels[first + channel];
      picture.levels[kept++] = static_cast<uint16_t>(white - (darkness * alpha + white / 2) / white);
    }
  }
  picture.levels.resize(kept);
}

}  // namespace onnxplan::tools
