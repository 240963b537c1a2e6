#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "runtime/tensor/narrow_floats.h"

namespace onnxplan::ops {

// The bytes of one block. Its fields are little-endian and not aligned, and `offset` counts bytes.
struct PackedBlock {
  const uint8_t* bytes;

  template <class T>
  T read(int offset) const {
    T value;
    std::memcpy(&value, bytes + offset, sizeof value);
    return value;
  }
  float half(int offset) const { return static_cast<float>(std::bit_cast<Float16>(read<uint16_t>(offset))); }

  // Field `index` of an array of fields with 1, 2 or 4 bits. Each run of `run` bytes is filled with its
  // lowest fields first, and then with the next higher ones. With a run of 1, neighbours share a byte.
  int field(int offset, int bits, int index, int run = 1) const {
    const int per_run = run * 8 / bits;
    const int byte = bytes[offset + index / per_run * run + index % run];
    return byte >> (index % per_run / run * bits) & ((1 << bits) - 1);
  }
};

}  // namespace onnxplan::ops
