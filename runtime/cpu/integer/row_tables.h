#pragma once

#include "runtime/cpu/integer/integer_call.h"

namespace onnxplan::cpu {

// The work grows with the padding, of which a window may have far more than the image has pixels.
inline bool is_mostly_padding(const ops::WindowGeometry& geometry) {
  return std::any_of(geometry.begin(), geometry.end(),
                     [](const ops::WindowAxis& axis) { return axis.kernel > 2 * axis.input + 64; });
}

// Calls work(pixels, table) for runs of a batch's output pixels, on the pool's threads. No run leaves its
// image. `outside` is the pixel that padding reads.
void for_each_row_table(const kernels::Window& window, size_t batch, size_t channels, ByteSource in,
                        const uint8_t* outside, ThreadPool& pool, Scratch& scratch, const auto& work) {
  const size_t taps = kernels::tap_count(window);
  const size_t image = output_pixels(window);
  const size_t longest = std::min(image, table_pixels(window));
  const PerWorker<const uint8_t*> tables(scratch, pool, taps * longest);
  const double cost =
      static_cast<double>(batch * image * channels) * (static_cast<double>(taps) / 2 + kByteCost);
  for_each_range(pool, batch * image, cost, [&](Range pixels, size_t worker) {
    for (size_t first = pixels.first, count = 0; first < pixels.end(); first += count) {
      count = std::min({longest, pixels.end() - first, image - first % image});
      kernels::fill_row_table(window, in, outside, first, count, tables[worker]);
      work(Range{first, count}, tables[worker]);
    }
  });
}

// A window over every pixel of a batch of images.
struct TableWalk {
  const kernels::Window& window;
  size_t batch;
  size_t channels;
  ByteInput in;
  uint8_t padding;
  ByteDestination out;

  // Calls work(taps, first pixel) for the runs of for_each_row_table.
  void for_each_run(ThreadPool& pool, Scratch& scratch, const auto& work) const {
    for_each_row_table(window, batch, channels, in.rows, filled_bytes(scratch, channels, padding), pool,
                       scratch, [&](Range pixels, const uint8_t* const* table) {
                         work(kernels::ByteTaps{{pixels.count, channels},
                                                kernels::tap_count(window),
                                                table,
                                                in.is_signed,
                                                from(out, pixels.first)},
                              pixels.first);
                       });
  }
};

}  // namespace onnxplan::cpu
