#include "tools/pictures/picture_file.h"

#include "runtime/base/error.h"
#include "tools/files/formats.h"
#include "tools/pictures/decoders.h"
#include "tools/pictures/orientation.h"

namespace onnxplan::tools {
namespace {

PictureFile as_stored(std::string_view bytes) {
  const std::optional<Format> format = format_by_content(bytes);
  require(format.has_value(), "it is no {} picture, or its header is damaged", kPictureFormats);
  switch (format->kind) {
    case Format::Kind::kPng: return decode_png(bytes);
    case Format::Kind::kJpeg: return decode_jpeg(bytes);
    case Format::Kind::kWebp: return decode_webp(bytes);
    case Format::Kind::kBmp: return {decode_bmp(bytes)};
    case Format::Kind::kNetpbm: return {decode_netpbm(bytes)};
    default: unsupported("it is no {} picture, but {}", kPictureFormats, format->name);
  }
}

}  // namespace

PictureFile decode_picture(std::string_view bytes) {
  PictureFile file = as_stored(bytes);
  file.picture = upright(std::move(file.picture), file.exif);
  return file;
}

bool has_picture_extension(std::string_view path) {
  const std::optional<Format> format = format_by_name(path);
  return format && format->is_picture();
}

}  // namespace onnxplan::tools
