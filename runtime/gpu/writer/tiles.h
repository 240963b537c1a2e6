#pragma once

#include <string>
#include <vector>

#include "runtime/gpu/device/device.h"

namespace onnxplan::gpu {

// What multiplies a product's words.
enum class Arithmetic : uint8_t {
  kFloats,  // Halves too, widened as they are loaded.
  kPacked,  // Halves or bytes, several to a word.
  kMatrix,  // The same, on a matrix unit.
};

// How a product is cut among items and groups. kernels/gpu/products.cc explains the numbers.
struct Tile {
  int64_t item_rows = 1;
  int64_t item_quads = 1;
  int64_t down = 1;
  int64_t across = 1;
  int64_t slices = 1;
  int64_t stage = 0;  // 0 for the direct template.
  Arithmetic arithmetic = Arithmetic::kFloats;

  bool has_teams() const { return arithmetic == Arithmetic::kMatrix; }
  int64_t team_side() const { return has_teams() ? 8 : 1; }
  int64_t team_depth() const { return has_teams() ? 4 : 1; }
  int64_t team_quads() const { return team_side() / team_depth(); }

  int64_t rows() const { return item_rows * down; }
  int64_t columns() const { return item_quads * across * 4; }
  int64_t item_sums() const { return item_rows * item_quads * team_quads(); }
  int64_t group_size() const { return down * across * slices / team_quads(); }
  // Spare quads put what neighbours read at once in different banks.
  int64_t left_pitch() const { return rows() + 2; }
  int64_t right_gap() const { return has_teams() ? 1 : 0; }
  // The lengths of the local arrays, in quads.
  int64_t lefts() const { return stage / 2 * left_pitch(); }
  int64_t rights() const { return stage / 2 * (columns() + right_gap()); }
  int64_t shares() const { return slices > 1 ? item_sums() * group_size() : 0; }
};

std::string to_string(const Tile& tile);  // As the tuner file spells it.

struct ProductShape {
  int64_t matrices = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
  int64_t per_word = 1;     // How many of both sides' elements a word could hold.
  bool has_totals = false;  // The kernel adds up its operands, which matrix units do not.
};

// The tiles within the device's limits, by their estimated time. There is always one.
std::vector<Tile> rank_tiles(const ProductShape& shape, const DeviceInfo& device);

}  // namespace onnxplan::gpu
