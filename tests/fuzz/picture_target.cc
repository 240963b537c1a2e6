// The picture decoders, and what tells the formats apart.
#include <algorithm>

#include "tests/fuzz/target.h"
#include "tools/pictures/picture_file.h"

using namespace onnxplan;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tools::set_pixel_limit(1 << 16);
  fuzz::succeeds([&] {
    const tools::Picture picture = tools::decode_picture(fuzz::text_of(data, size)).picture;
    fuzz::insist(picture.channels == 1 || picture.channels == 3, "a picture is grey, or has three colours");
    fuzz::insist(std::ssize(picture.levels) == picture.height * picture.width * picture.channels,
                 "each pixel has its levels");
    fuzz::insist(std::ranges::max(picture.levels) <= picture.white, "nothing is brighter than white");
  });
  return 0;
}
