#include "tools/pictures/orientation.h"

#ifdef ONNXPLAN_HAS_EXIF
#include <libexif/exif-data.h>
#endif

#include <algorithm>
#include <memory>

#include "runtime/tensor/strides.h"

namespace onnxplan::tools {
namespace {

constexpr int kUpright = 1;
constexpr std::string_view kHeader("Exif\0\0", 6);

size_t big_endian(std::string_view bytes) {
  size_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

// The APP1 segment that holds it, among those before the first scan.
std::string_view block_in_jpeg(std::string_view file) {
  for (file.remove_prefix(2); file.size() >= 4 && file[0] == '\xFF' && file[1] != '\xDA';) {
    const size_t length = big_endian(file.substr(2, 2));
    const std::string_view body = file.substr(4, std::max<size_t>(length, 2) - 2);
    if (file[1] == '\xE1' && body.starts_with(kHeader)) return body.substr(kHeader.size());
    file.remove_prefix(4 + body.size());
  }
  return {};
}

// A chunk is its length, its kind, its body and a checksum.
std::string_view block_in_png(std::string_view file) {
  for (size_t at = 8; at + 8 <= file.size();) {
    const size_t length = big_endian(file.substr(at, 4));
    if (file.substr(at + 4, 4) == "eXIf") return file.substr(at + 8, length);
    at += length + 12;
  }
  return {};
}

// Without its header. Empty if there is none.
std::string_view exif_block(std::string_view file) {
  if (file.starts_with("\x89PNG")) return block_in_png(file);
  return file.starts_with("\xFF\xD8") ? block_in_jpeg(file) : std::string_view();
}

#ifdef ONNXPLAN_HAS_EXIF
constexpr bool kHasExif = true;

int orientation_in(std::string_view tags) {
  const std::string block = std::string(kHeader).append(tags);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(block.data()),
                              static_cast<unsigned>(block.size())),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return kUpright;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}
#else
constexpr bool kHasExif = false;

int orientation_in(std::string_view /*tags*/) { return kUpright; }
#endif

}  // namespace

Picture upright(Picture picture, std::string_view file) {
  const std::string_view block = exif_block(file);
  const int orientation = block.empty() ? kUpright : orientation_in(block);
  if (orientation <= kUpright || orientation > 8) return picture;

  const bool starts_at_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool starts_at_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const int64_t row = picture.width * picture.channels;
  const int64_t first =
      (starts_at_right ? row - picture.channels : 0) + (starts_at_bottom ? (picture.height - 1) * row : 0);
  Strides strides{starts_at_bottom ? -row : row, starts_at_right ? -picture.channels : picture.channels, 1};
  Extents extents{picture.height, picture.width, picture.channels};
  if (orientation >= 5) {
    std::swap(strides[0], strides[1]);
    std::swap(extents[0], extents[1]);
  }
  Picture turned(extents[0], extents[1], picture.channels, picture.white);
  copy_strided(sizeof(uint16_t), extents, picture.levels.data() + first, strides, turned.levels.data(),
               dense_strides(extents));
  return turned;
}

bool has_unread_exif(std::string_view file) { return !kHasExif && !exif_block(file).empty(); }

}  // namespace onnxplan::tools
