#include <algorithm>
#include <charconv>

#include "runtime/base/error.h"
#include "tools/pictures/decoders.h"

namespace onnxplan::tools {
namespace {

void skip_to(std::string_view& rest, size_t position) { rest.remove_prefix(std::min(position, rest.size())); }

// Spaces and comments may come first.
uint32_t take_number(std::string_view& rest) {
  while (true) {
    skip_to(rest, rest.find_first_not_of(" \t\r\n"));
    if (!rest.starts_with('#')) break;
    skip_to(rest, rest.find_first_of("\r\n"));
  }
  require(!rest.empty(), "the picture is cut short");
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  require(error == std::errc(), "the picture is damaged: a number is missing");
  rest = {end, rest.end()};
  return number;
}

// High byte first.
uint32_t take_bytes(std::string_view& rest, size_t count) {
  require(rest.size() >= count, "the picture is cut short");
  uint32_t number = 0;
  for (const char byte : rest.substr(0, count)) number = number << 8 | static_cast<uint8_t>(byte);
  rest.remove_prefix(count);
  return number;
}

}  // namespace

Picture decode_netpbm(std::string_view file) {
  const bool is_plain = file[1] == '2' || file[1] == '3';
  const bool is_grey = file[1] == '2' || file[1] == '5';
  std::string_view rest = file.substr(2);
  const uint32_t width = take_number(rest);
  const uint32_t height = take_number(rest);
  const uint32_t white = take_number(rest);
  require(white >= 1 && white <= UINT16_MAX, "the level of white is {}, expected 1 to 65535", white);
  check_picture_size(height, width);
  // One space ends the header. A header that was written as text on Windows has two, as the length then
  // shows.
  const size_t bytes = size_t{width} * height * (is_grey ? 1 : 3) * (white > UINT8_MAX ? 2 : 1);
  take_bytes(rest, rest.starts_with("\r\n") && rest.size() >= bytes + 2 ? 2 : 1);

  require(rest.size() / width >= height, "the picture is cut short");
  Picture picture(height, width, is_grey ? 1 : 3, static_cast<uint16_t>(white));
  for (uint16_t& level : picture.levels) {
    const uint32_t stored = is_plain ? take_number(rest) : take_bytes(rest, white > UINT8_MAX ? 2 : 1);
    require(stored <= white, "the picture is damaged: it has a level of {}, and white is {}", stored, white);
    level = static_cast<uint16_t>(stored);
  }
  return picture;
}

}  // namespace onnxplan::tools
