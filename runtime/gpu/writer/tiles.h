#pragma once

#include <string>
#include <vector>

#include "runtime/gpu/device.h"

namespace onnxplan::gpu {

// How a product is cut among items and groups. kernels/gpu/products.cc explains the numbers.
struct Tile {
  int64_t item_rows = 1;
  int64_t item_quads = 1;
  int64_t down = 1;
  int64_t across = 1;
  int64_t slices = 1;
  int64_t stage = 0;  // 0 for the direct template.

  int64_t rows() const { return item_rows * down; }
  int64_t columns() const { return item_quads * across * 4; }
  int64_t group_size() const { return down * across * slices; }
  // Two spare float4s put the quads of one row in different banks.
  int64_t left_pitch() const { return rows() + 2; }
  // The lengths of the local arrays, in float4s.
  int64_t lefts() const { return stage / 2 * left_pitch(); }
  int64_t rights() const { return stage / 2 * columns(); }
  int64_t shares() const { return slices > 1 ? item_rows * item_quads * group_size() : 0; }
};

std::string to_string(const Tile& tile);

struct ProductShape {
  int64_t matrices = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
};

// The tiles within the device's limits, by their estimated time. There is always one.
std::vector<Tile> rank_tiles(const ProductShape& shape, const DeviceInfo& device);

}  // namespace onnxplan::gpu
