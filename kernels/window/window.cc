#include "kernels/window/window.h"

#include <algorithm>

namespace onnxplan::kernels {
namespace {

// Fills one tap's entries for `count` pixels of an output row, the first of which reads input `x`.
template <class Rows, class T>
void fill_run(const WindowAxis& width, size_t x, Rows line, const T* padding, size_t count,
              const T** entries) {
  size_t begin = 0;
  while (begin < count && x + begin * width.stride >= width.input) entries[begin++] = padding;
  size_t end = count;
  while (end > begin && x + (end - 1) * width.stride >= width.input) entries[--end] = padding;

  const size_t step = width.stride * line.pitch;
  size_t offset = (x + begin * width.stride) * line.pitch;
#pragma GCC unroll 4
  for (size_t index = begin; index < end; ++index, offset += step) entries[index] = line.data + offset;
}

template <class Rows, class T>
void fill_table(const Window& window, Rows in, const T* padding, size_t first_pixel, size_t pixels,
                const T** table) {
  const auto& [depth, height, width] = window;
  size_t line = first_pixel / width.output;
  size_t x = first_pixel % width.output;
  for (size_t done = 0; done < pixels; ++line, x = 0) {
    const size_t count = std::min(width.output - x, pixels - done);
    const size_t plane = line / height.output;
    const T** entries = table + done;
    for (size_t tap_z = 0; tap_z < depth.taps; ++tap_z) {
      const size_t z = tapped_input(depth, plane % depth.output, tap_z);
      for (size_t tap_y = 0; tap_y < height.taps; ++tap_y) {
        const size_t y = tapped_input(height, line % height.output, tap_y);
        const size_t pixel = ((plane / depth.output * depth.input + z) * height.input + y) * width.input;
        for (size_t tap_x = 0; tap_x < width.taps; ++tap_x, entries += pixels) {
          if (z < depth.input && y < height.input) {
            fill_run(width, tapped_input(width, x, tap_x), Rows{in.data + pixel * in.pitch, in.pitch},
                     padding, count, entries);
          } else {
            std::fill_n(entries, count, padding);
          }
        }
      }
    }
    done += count;
  }
}

}  // namespace

size_t tap_count(const Window& window) { return window.depth.taps * window.height.taps * window.width.taps; }

size_t tapped_input(const WindowAxis& axis, size_t output, size_t tap) {
  return output * axis.stride + tap * axis.dilation - axis.pad;
}

void fill_row_table(const Window& window, Source in, const float* padding, size_t first_pixel, size_t pixels,
                    const float** table) {
  fill_table(window, in, padding, first_pixel, pixels, table);
}

void fill_row_table(const Window& window, ByteSource in, const uint8_t* padding, size_t first_pixel,
                    size_t pixels, const uint8_t** table) {
  fill_table(window, in, padding, first_pixel, pixels, table);
}

}  // namespace onnxplan::kernels
