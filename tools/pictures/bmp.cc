#include <algorithm>
#include <array>
#include <bit>

#include "runtime/base/error.h"
#include "tools/pictures/decoders.h"

namespace onnxplan::tools {
namespace {

constexpr size_t kFileHeaderBytes = 14;
constexpr size_t kOldestHeaderBytes = 12;  // OS/2's, with 16-bit sides and 3-byte colours.
constexpr size_t kMasksOffset = 54;

constexpr uint32_t kPlain = 0;
constexpr uint32_t kColourMasks = 3;
constexpr uint32_t kColourAndAlphaMasks = 6;

// The bits of a pixel that hold its red, green, blue and alpha.
using Masks = std::array<uint32_t, 4>;
constexpr Masks kByteMasks{0xFF0000, 0xFF00, 0xFF, 0};
constexpr Masks kFiveBitMasks{0x7C00, 0x3E0, 0x1F, 0};

struct Header {
  size_t pixels_offset = 0;
  int64_t width = 0;
  int64_t height = 0;  // Negative if the rows are stored from the top.
  size_t bits = 0;
  Masks masks = kByteMasks;
  std::vector<uint32_t> palette;  // For up to 8 bits.
};

// Low byte first.
uint32_t number_at(std::string_view file, size_t offset, size_t bytes = 4) {
  require(offset + bytes <= file.size(), "the picture is cut short");
  uint32_t number = 0;
  while (bytes-- > 0) number = number << 8 | static_cast<uint8_t>(file[offset + bytes]);
  return number;
}

Masks read_masks(std::string_view file, bool has_alpha) {
  Masks masks{};
  for (size_t channel = 0; channel < (has_alpha ? 4 : 3); ++channel)
    masks[channel] = number_at(file, kMasksOffset + 4 * channel);
  require(masks[0] != 0 && masks[1] != 0 && masks[2] != 0, "the picture is damaged: a colour has no bits");
  return masks;
}

Header read_header(std::string_view file) {
  const size_t size = number_at(file, kFileHeaderBytes);
  const bool is_oldest = size == kOldestHeaderBytes;
  const auto side_at = [&](size_t offset) { return int64_t{static_cast<int32_t>(number_at(file, offset))}; };
  Header header{.pixels_offset = number_at(file, 10),
                .width = is_oldest ? number_at(file, 18, 2) : side_at(18),
                .height = is_oldest ? number_at(file, 20, 2) : side_at(22),
                .bits = number_at(file, is_oldest ? 24 : 28, 2)};
  const uint32_t packing = is_oldest ? kPlain : number_at(file, 30);
  if (packing != kPlain && packing != kColourMasks && packing != kColourAndAlphaMasks)
    unsupported("it is a compressed BMP; save it uncompressed, or as PNG");
  const size_t bits = header.bits;
  require(((std::has_single_bit(bits) && bits <= 32) || bits == 24) && (packing == kPlain || bits > 8) &&
              header.pixels_offset >= kFileHeaderBytes + size,
          "the picture's header is damaged");

  if (bits == 16) header.masks = kFiveBitMasks;
  if (packing != kPlain) header.masks = read_masks(file, packing == kColourAndAlphaMasks || size >= 56);
  const size_t entry = is_oldest ? 3 : 4;
  for (size_t at = kFileHeaderBytes + size;
       bits <= 8 && at + entry <= header.pixels_offset && header.palette.size() < 256; at += entry)
    header.palette.push_back(number_at(file, at, 3));
  return header;
}

uint32_t pixel_at(std::string_view row, size_t column, const Header& header) {
  const size_t first_bit = column * header.bits;
  if (header.bits > 8) return number_at(row, first_bit / 8, header.bits / 8);
  // A byte's first pixel is in its high bits.
  const size_t index =
      number_at(row, first_bit / 8, 1) >> (8 - header.bits - first_bit % 8) & ((1U << header.bits) - 1);
  require(index < header.palette.size(), "the picture is damaged: its palette has no colour {}", index);
  return header.palette[index];
}

uint16_t level_in(uint32_t pixel, uint32_t mask) {
  return static_cast<uint16_t>((uint64_t{pixel & mask} * UINT16_MAX + mask / 2) / mask);
}

// Programs that know nothing of alpha leave all of it as zeros, and mean an opaque picture.
void mend_unused_alpha(std::vector<uint16_t>& levels) {
  for (size_t at = 3; at < levels.size(); at += 4) {
    if (levels[at] != 0) return;
  }
  for (size_t at = 3; at < levels.size(); at += 4) levels[at] = UINT16_MAX;
}

}  // namespace

Picture decode_bmp(std::string_view file) {
  const Header header = read_header(file);
  check_picture_size(std::abs(header.height), header.width);
  const auto height = static_cast<size_t>(std::abs(header.height));
  const auto width = static_cast<size_t>(header.width);
  const size_t row_bytes = (width * header.bits + 7) / 8;
  const size_t pitch = (row_bytes + 3) / 4 * 4;
  require(header.pixels_offset + (height - 1) * pitch + row_bytes <= file.size(), "the picture is cut short");

  const size_t channels = header.masks[3] != 0 ? 4 : 3;
  Picture picture(std::abs(header.height), header.width, static_cast<int64_t>(channels), UINT16_MAX);
  auto level = picture.levels.begin();
  for (size_t row = 0; row < height; ++row) {
    const std::string_view stored =
        file.substr(header.pixels_offset + (header.height < 0 ? row : height - 1 - row) * pitch);
    for (size_t column = 0; column < width; ++column) {
      const uint32_t pixel = pixel_at(stored, column, header);
      for (size_t channel = 0; channel < channels; ++channel)
        *level++ = level_in(pixel, header.masks[channel]);
    }
  }
  if (channels == 4) {
    mend_unused_alpha(picture.levels);
    lay_on_white(picture);
  }
  return picture;
}

}  // namespace onnxplan::tools
