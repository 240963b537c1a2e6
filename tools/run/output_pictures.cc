#include "tools/run/output_pictures.h"

#include <algorithm>
#include <cmath>

#include "runtime/tensor/picture_axes.h"
#include "runtime/tensor/strides.h"
#include "tools/arrays/array.h"
#include "tools/console/console.h"
#include "tools/pictures/png_writer.h"

namespace onnxplan::tools {
namespace {

// The tensor's shape with the batch and the channels that it leaves out, if it is a picture's.
std::optional<Extents> with_four_axes(const Tensor& tensor) {
  if (tensor.rank() < 2 || tensor.rank() > 4 || tensor.size() == 0) return std::nullopt;
  Extents extents = tensor.extents;
  if (tensor.rank() == 3 && !find_picture_axes(tensor.type())) extents.insert(1, 1);
  while (extents.size() < 4) extents.insert(0, 1);
  const std::optional<PictureAxes> axes = find_picture_axes({tensor.element, Shape::from(extents)});
  return axes && extents[axes->height] > 1 && extents[axes->height + 1] > 1 ? std::optional(extents)
                                                                            : std::nullopt;
}

// Networks overshoot their range a little, in a few pixels.
bool mostly_within(std::span<const float> values, Levels range) {
  const double margin = 0.1 * (range.white - range.black);
  const auto outside = std::ranges::count_if(
      values, [&](float value) { return value < range.black - margin || value > range.white + margin; });
  return outside <= std::ssize(values) / 100;
}

Levels usual_levels(std::span<const float> values, ElementType element) {
  constexpr Levels kBytes{0, UINT8_MAX};
  if (element == ElementType::kU8) return kBytes;
  Levels own{INFINITY, -INFINITY};
  for (const double value : values) {
    if (std::isfinite(value)) own = {std::min(own.black, value), std::max(own.white, value)};
  }
  for (const Levels range : {Levels{0, 1}, Levels{-1, 1}}) {
    if (mostly_within(values, range)) return range;
  }
  // A depth map or a map of classes would come out nearly black.
  return (own.white >= 64 && mostly_within(values, kBytes)) || own.black >= own.white ? kBytes : own;
}

uint8_t to_byte(double value, Levels levels) {
  const double share = (value - levels.black) / (levels.white - levels.black);
  return std::isnan(share) ? 0 : static_cast<uint8_t>(std::lrint(std::clamp(share, 0.0, 1.0) * UINT8_MAX));
}

}  // namespace

bool is_picture_shaped(const Tensor& tensor) { return with_four_axes(tensor).has_value(); }

void write_pictures(const Tensor& tensor, const std::string& path, std::optional<Levels> levels, bool bgr) {
  const Extents extents = *with_four_axes(tensor);
  const PictureAxes axes = *find_picture_axes({tensor.element, Shape::from(extents)});
  const Array floats = converted(tensor, ElementType::kF32);
  const std::span<const float> values = floats.view<float>();
  if (!levels) {
    levels = usual_levels(values, tensor.element);
    print_note(text("{} has {:g} as black and {:g} as white; --png-range sets them", path, levels->black,
                    levels->white));
  }
  const Strides dense = dense_strides(extents);
  const Extents box{extents[axes.height], extents[axes.height + 1], extents[axes.channels]};
  const Strides strides{dense[axes.height], dense[axes.height + 1], (bgr ? -1 : 1) * dense[axes.channels]};
  for (int64_t item = 0; item < extents[0]; ++item) {
    const int64_t first = item * dense[0] + (bgr ? (box[2] - 1) * dense[axes.channels] : 0);
    std::vector<uint8_t> bytes;
    for_each_index(box, [&](const Index& index) {
      bytes.push_back(to_byte(values[first + offset_of(index, strides)], *levels));
    });
    write_png(bytes, box[0], box[1],
              item == 0 ? path : text("{}-{}.png", path.substr(0, path.rfind('.')), item));
  }
}

}  // namespace onnxplan::tools
