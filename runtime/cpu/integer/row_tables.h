#pragma once

#include "runtime/cpu/integer/integer_call.h"

namespace onnxplan::cpu {

// A window over every pixel of a batch of images.
struct TableWalk {
  const kernels::Window& window;
  size_t batch;
  size_t channels;
  ByteInput in;
  uint8_t padding;
  ByteDestination out;

  // Calls work(taps, first pixel) for runs of pixels, on the pool's threads. No run leaves its image.
  void for_each_run(ThreadPool& pool, Scratch& scratch, const auto& work) const {
    const size_t taps = kernels::tap_count(window);
    const size_t image = output_pixels(window);
    const size_t longest = std::min(image, table_pixels(window));
    const uint8_t* outside = filled_bytes(scratch, channels, padding);
    const PerWorker<const uint8_t*> tables(scratch, pool, taps * longest);
    const double cost =
        static_cast<double>(batch * image * channels) * (static_cast<double>(taps) / 2 + kByteCost);
    for_each_range(pool, batch * image, cost, [&](Range pixels, size_t worker) {
      for (size_t first = pixels.first, count = 0; first < pixels.end(); first += count) {
        count = std::min({longest, pixels.end() - first, image - first % image});
        kernels::fill_row_table(window, in.rows, outside, first, count, tables[worker]);
        work(kernels::ByteTaps{{count, channels}, taps, tables[worker], in.is_signed, from(out, first)},
             first);
      }
    });
  }
};

}  // namespace onnxplan::cpu
