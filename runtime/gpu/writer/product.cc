#include "runtime/gpu/writer/product.h"

#include "kernels/gpu/templates.h"
#include "runtime/gpu/writer/tiles.h"

namespace onnxplan::gpu {
namespace {

Tile choose_tile(Launches& launches, std::string_view kind, const Product::Sizes& sizes,
                 std::string_view detail) {
  const ProductShape shape{sizes.matrices.typical, sizes.rows.typical, sizes.columns.typical,
                           sizes.depth.typical};
  const std::vector<Tile> tiles = rank_tiles(shape, launches.device);
  Choice choice{
      text("{} {}x{}x{}x{}{}", kind, shape.matrices, shape.rows, shape.columns, shape.depth, detail)};
  for (const Tile& tile : tiles) choice.variants.push_back(to_string(tile));
  return tiles[launches.choose(std::move(choice))];
}

void define_tile(Kernel& kernel, const Tile& tile) {
  kernel.define("ITEM_ROWS", tile.item_rows);
  kernel.define("ITEM_QUADS", tile.item_quads);
  kernel.define("DOWN", tile.down);
  kernel.define("ACROSS", tile.across);
  if (tile.stage == 0) {
    kernel.define("SLICES", tile.slices);
    if (tile.slices > 1) kernel.add_local_array({"float4", "shares", tile.shares()});
    return;
  }
  kernel.define("STAGE", tile.stage);
  kernel.define("LEFT_PITCH", tile.left_pitch());
  kernel.define("LEFT_FETCHES", tile.rows() * tile.stage / 4 / tile.group_size());
  kernel.define("RIGHT_FETCHES", tile.columns() * tile.stage / 4 / tile.group_size());
  kernel.add_local_array({"float4", "lefts", tile.lefts()});
  kernel.add_local_array({"float4", "rights", tile.rights()});
}

}  // namespace

Product::Product(Launches& launches, std::string_view kind, const Sizes& sizes, std::string_view detail)
    : sizes_(sizes) {
  const Tile tile = choose_tile(launches, kind, sizes, detail);
  kernel_ =
      &launches.add(kind, tile.stage != 0 ? kernels::gpu::kStagedProduct : kernels::gpu::kDirectProduct);
  if (tile.stage != 0) depth_step_ = tile.stage;
  define_tile(*kernel_, tile);
  const Size row_tiles = divide_up(sizes.rows, tile.rows());
  const Size column_tiles = divide_up(sizes.columns, tile.columns());
  kernel_->define("ROWS", sizes.rows);
  kernel_->define("COLUMNS", sizes.columns);
  kernel_->define("DEPTH", sizes.depth);
  kernel_->define("ROW_TILES", row_tiles);
  kernel_->define("COLUMN_TILES", column_tiles);
  kernel_->set_grid(sizes.matrices * row_tiles * column_tiles, tile.group_size());
}

std::string Product::within_depth(std::string_view k) const {
  return sizes_.depth.is_multiple_of(depth_step_) ? "true" : text("({}) < DEPTH", k);
}

void Product::left(const Strided& side) {
  kernel_->define("ORIGIN(row)",
                  text("INT4({} + (row) * {}, 0, 0, 0)", side.start, kernel_->number(side.line_stride)));
  kernel_->define("LEFT_HAS(origin, k)", "true");
  kernel_->define("LEFT_AT(origin, k)", text("origin.x + (k) * {}", kernel_->number(side.depth_stride)));
  gathered_left(side.is_aligned && side.depth_stride.is(1) && sizes_.depth.is_multiple_of(4));
}

void Product::gathered_left(bool in_quads) {
  const std::string exists = text("{} && LEFT_HAS(origin, k)", within_depth("k"));
  if (in_quads) {
    kernel_->define("LEFT4(origin, k)",
                    text("({} ? LOAD4(left, LEFT_AT(origin, k)) : FLOAT4(0.0f))", exists));
    return;
  }
  kernel_->define("LEFT(origin, k)", text("({} ? LOAD(left, LEFT_AT(origin, k)) : 0.0f)", exists));
  kernel_->define("LEFT4(origin, k)",
                  "FLOAT4(LEFT(origin, k), LEFT(origin, k + 1), LEFT(origin, k + 2), LEFT(origin, k + 3))");
}

void Product::right(const Strided& side) {
  const std::string address = text("{} + (k) * {} + (column) * {}", side.start,
                                   kernel_->number(side.depth_stride), kernel_->number(side.line_stride));
  if (!side.is_aligned || !side.line_stride.is(1) || !sizes_.columns.is_multiple_of(4))
    return gathered_right(address);
  kernel_->define("RIGHT_AT(k, column)", address);
  kernel_->define(
      "RIGHT4(k, column)",
      text("({} ? LOAD4(right, RIGHT_AT(k, min(column, COLUMNS - 4))) : FLOAT4(0.0f))", within_depth("k")));
}

void Product::gathered_right(std::string address) {
  kernel_->define("RIGHT_AT(k, column)", std::move(address));
  kernel_->define("RIGHT(k, column)", "LOAD(right, RIGHT_AT(k, min(column, COLUMNS - 1)))");
  kernel_->define("RIGHT4(k, column)",
                  text("({} ? FLOAT4(RIGHT(k, column), RIGHT(k, column + 1), RIGHT(k, column + 2), "
                       "RIGHT(k, column + 3)) : FLOAT4(0.0f))",
                       within_depth("k")));
}

void Product::right_weights(const PreparedValue& weights) {
  if (!weights.is_constant()) {
    const gpu::Sizes sizes = sizes_of(weights);
    kernel_->read("right", weights);
    return gathered_right(text("(matrix * COLUMNS + (column)) * DEPTH + (k) % {0} * {1} + (k) / {0}",
                               kernel_->number(sizes[1]),
                               kernel_->number(product_of(sizes.slice(2, sizes.size())))));
  }
  // The panels of kernels/panels.h, which suit a GPU as they are.
  static_assert(kernels::kPanelWidth == 16);
  kernel_->read("right", weights, {.groups = sizes_.matrices.value});
  kernel_->define("PANELS", divide_up(sizes_.columns, 16));
  kernel_->define(
      "RIGHT_AT(k, column)",
      "(matrix * PANELS + min((column) >> 4, PANELS - 1)) * DEPTH * 16 + ((column) & 15) + (k) * 16");
  kernel_->define("RIGHT4(k, column)",
                  text("({} ? LOAD4(right, RIGHT_AT(k, column)) : FLOAT4(0.0f))", within_depth("k")));
}

void Product::finish(int64_t tail_width, const Size& row_step, const Size& column_step) {
  kernel_->define("PUT(row, column, sum)", text("TAIL(matrix * {} + row, matrix * {} + column, sum)",
                                                kernel_->number(row_step), kernel_->number(column_step)));
  kernel_->define("FINISH(row, column, sum)",
                  tail_width == 4 ? "PUT(row, column, sum)"
                                  : "{ PUT(row, column, sum.x)\n"
                                    "if (column + 1 < COLUMNS) PUT(row, column + 1, sum.y)\n"
                                    "if (column + 2 < COLUMNS) PUT(row, column + 2, sum.z)\n"
                                    "if (column + 3 < COLUMNS) PUT(row, column + 3, sum.w) }");
}

}  // namespace onnxplan::gpu
