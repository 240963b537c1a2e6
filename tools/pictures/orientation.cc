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

#ifdef ONNXPLAN_HAS_EXIF
constexpr bool kHasExif = true;

int orientation_in(std::string_view tags) {
  const std::string block = std::string(tags.starts_with(kExifHeader) ? "" : kExifHeader).append(tags);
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

Picture upright(Picture picture, std::string_view exif) {
  const int orientation = exif.empty() ? kUpright : orientation_in(exif);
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

bool reads_exif() { return kHasExif; }

}  // namespace onnxplan::tools
