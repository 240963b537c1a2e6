#include "runtime/gpu/writer/tiles.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/base/text.h"

namespace onnxplan::gpu {
namespace {

// In each, a stage of either side is a whole number of float4s for every item.
constexpr Tile kStagedTiles[] = {
    {8, 2, 16, 16, 1, 16}, {8, 2, 16, 16, 1, 8},  {8, 2, 16, 8, 1, 16}, {8, 2, 8, 16, 1, 16},
    {8, 2, 16, 8, 1, 32},  {8, 1, 16, 16, 1, 16}, {8, 1, 8, 16, 1, 16}, {4, 2, 16, 8, 1, 16},
    {8, 1, 16, 8, 1, 16},  {4, 1, 16, 16, 1, 16}, {4, 1, 8, 16, 1, 32}, {4, 1, 16, 8, 1, 32},
    {2, 1, 16, 8, 1, 32},  {8, 1, 8, 8, 1, 16},   {8, 2, 8, 8, 1, 16},
};

std::vector<Tile> all_tiles(int64_t max_group) {
  constexpr std::pair<int64_t, int64_t> kItems[] = {{1, 1}, {2, 1}, {4, 1}, {4, 2}, {8, 1}};
  std::vector<Tile> tiles(std::begin(kStagedTiles), std::end(kStagedTiles));
  for (const auto& [rows, quads] : kItems) {
    for (int64_t group = std::min<int64_t>(128, max_group); group <= 256; group *= 2) {
      for (int64_t across = std::min<int64_t>(4, group); across <= std::min<int64_t>(16, group);
           across *= 2) {
        for (int64_t slices = 1; slices * across <= group; slices *= 2)
          tiles.push_back({rows, quads, group / across / slices, across, slices});
      }
    }
  }
  return tiles;
}

double pieces(int64_t whole, int64_t piece) {
  return std::ceil(static_cast<double>(whole) / static_cast<double>(piece));
}

// What the estimate misses, as measured on an H100.
double correction(const Tile& tile) {
  if (tile.stage == 0) return tile.item_quads > 1 ? 1.2 : 1;
  if (tile.item_rows < 4) return 1.3;
  return tile.rows() >= 128 && tile.columns() >= 128 ? 1.2 : 1;
}

// A rough count of cycles on a unit of 128 lanes. Only the order that it gives matters.
double estimate(const Tile& tile, const ProductShape& shape, int64_t units) {
  const double groups = static_cast<double>(shape.matrices) * pieces(shape.rows, tile.rows()) *
                        pieces(shape.columns, tile.columns());
  const double turns = std::ceil(groups / static_cast<double>(units));
  const bool is_staged = tile.stage != 0;
  const double steps = is_staged ? pieces(shape.depth, tile.stage) * pieces(tile.stage, 4)
                                 : pieces(shape.depth, 4 * tile.slices);  // Of four depths each.
  const auto sums = static_cast<double>(tile.item_rows * tile.item_quads);
  const auto loads = static_cast<double>(tile.item_rows + 4 * tile.item_quads);
  const auto items = static_cast<double>(tile.group_size());

  const double step = is_staged ? 4 * sums + 1.5 * loads : std::max(4 * sums + 1.5 * loads, 5 * loads);
  const double arithmetic = turns * items / 32 * (steps * step + 10 + sums * (tile.slices > 1 ? 14 : 6));
  const double traffic = turns * static_cast<double>((tile.rows() + tile.columns()) * shape.depth) / 10;
  const double resident = std::max(1.0, std::floor(65536 / ((40 + 8 * sums + 2 * loads) * items)));
  const double waits = is_staged ? pieces(shape.depth, tile.stage) * 400 : steps * 250;
  const double latency = std::ceil(turns / resident) * (waits + steps * 16 * sums + 600);
  return std::hypot(arithmetic, traffic, latency) * correction(tile);
}

}  // namespace

std::string to_string(const Tile& tile) {
  const std::string cut =
      text("{}x{} by {}x{}", tile.rows(), tile.columns(), tile.item_rows, tile.item_quads * 4);
  return tile.stage != 0 ? text("staged {} depth {}", cut, tile.stage)
                         : text("direct {} slices {}", cut, tile.slices);
}

std::vector<Tile> rank_tiles(const ProductShape& shape, const DeviceInfo& device) {
  constexpr double kEmulatedLocalMemory = 100;  // Puts such tiles last, for an exhaustive tuner to try.
  std::multimap<double, Tile> by_time;
  for (const Tile& tile : all_tiles(device.max_group)) {
    const int64_t local_bytes = (tile.lefts() + tile.rights() + tile.shares()) * 16;
    if (tile.group_size() > device.max_group || local_bytes > device.local_bytes) continue;
    const double penalty = local_bytes > 0 && !device.has_local_memory ? kEmulatedLocalMemory : 1;
    by_time.emplace(estimate(tile, shape, device.units) * penalty, tile);
  }
  std::vector<Tile> tiles;
  tiles.reserve(by_time.size());
  for (const auto& [time, tile] : by_time) tiles.push_back(tile);
  return tiles;
}

}  // namespace onnxplan::gpu
