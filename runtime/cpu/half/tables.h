#pragma once

#include "runtime/cpu/half/half_call.h"
#include "runtime/cpu/integer/row_tables.h"

namespace onnxplan::cpu {

// Row tables and patches only move bytes, so the 8-bit kernels' serve.
inline ByteSource bytes_of(HalfSource rows) {
  return {reinterpret_cast<const uint8_t*>(rows.data), rows.pitch * sizeof(Half)};
}

inline const Half* filled_halves(Scratch& scratch, size_t count, Half value) {
  const std::span<Half> memory = scratch.take<Half>(count);
  std::ranges::fill(memory, value);
  return memory.data();
}

// A window over every pixel of a batch of images.
struct HalfWalk {
  const kernels::Window& window;
  size_t batch;
  size_t channels;
  HalfSource in;
  Half padding;

  // Calls work(taps, first pixel) for runs of pixels, on the pool's threads. No run leaves its image.
  void for_each_run(ThreadPool& pool, Scratch& scratch, const auto& work) const {
    const ByteSource outside = bytes_of({filled_halves(scratch, channels, padding)});
    for_each_row_table(window, batch, channels, bytes_of(in), outside.data, pool, scratch,
                       [&](Range pixels, const uint8_t* const* table) {
                         work(kernels::HalfTaps{{pixels.count, channels}, kernels::tap_count(window), table},
                              pixels.first);
                       });
  }
};

}  // namespace onnxplan::cpu
