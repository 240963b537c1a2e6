#include "runtime/gpu/writer/product.h"

#include "kernels/gpu/templates.h"

namespace onnxplan::gpu {
namespace {

namespace templates = kernels::gpu;

int64_t most_per_word(const Product::Problem& problem) {
  if (problem.left == nullptr) return 1;
  return 4 / static_cast<int64_t>(size_of(problem.left->element));
}

Tile choose_tile(Launches& launches, const Product::Problem& problem) {
  const ProductShape shape{problem.matrices.typical, problem.rows.typical,
                           problem.columns.typical,  problem.depth.typical,
                           most_per_word(problem),   problem.centres_left || problem.centres_right};
  const std::vector<Tile> tiles = rank_tiles(shape, launches.device);
  const std::string_view type = shape.per_word == 1 ? "" : shape.per_word == 2 ? " f16" : " bytes";
  Choice choice{text("{} {}x{}x{}x{}{}{}{}", problem.kind, shape.matrices, shape.rows, shape.columns,
                     shape.depth, problem.detail, type, shape.has_totals ? " centred" : "")};
  for (const Tile& tile : tiles) choice.variants.push_back(to_string(tile));
  return tiles[launches.choose(std::move(choice))];
}

// The bits that make unsigned bytes signed, in so many of them.
std::string flip(const PreparedValue* side, int64_t bytes) {
  if (side == nullptr || side->element != ElementType::kU8) return "";
  return bytes == 1 ? " ^ 128" : " ^ (-2139062144)";
}

}  // namespace

Product::Product(Launches& launches, Problem problem)
    : problem_(std::move(problem)),
      tile_(choose_tile(launches, problem_)),
      per_word_(tile_.arithmetic == Arithmetic::kFloats ? 1 : most_per_word(problem_)),
      kernel_(&launches.add(problem_.kind,
                            text("{}{}", templates::kProductStart,
                                 tile_.stage != 0 ? templates::kStagedProduct : templates::kDirectProduct))) {
  define_tile();
  define_arithmetic();
  const Size row_tiles = divide_up(problem_.rows, tile_.rows());
  const Size column_tiles = divide_up(problem_.columns, tile_.columns());
  kernel_->define("ROWS", problem_.rows);
  kernel_->define("COLUMNS", problem_.columns);
  kernel_->define("DEPTH", problem_.depth);
  kernel_->define("WORDS", divide_up(problem_.depth, per_word_));
  kernel_->define("ROW_TILES", row_tiles);
  kernel_->define("COLUMN_TILES", column_tiles);
  kernel_->set_grid(problem_.matrices * row_tiles * column_tiles, tile_.group_size());
}

void Product::define_tile() {
  const std::pair<const char*, int64_t> numbers[] = {
      {"ITEM_ROWS", tile_.item_rows},
      {"ITEM_QUADS", tile_.item_quads},
      {"ITEM_SUMS", tile_.item_sums()},
      {"DOWN", tile_.down},
      {"ACROSS", tile_.across},
      {"SLICES", tile_.slices},
      {"TEAM", tile_.team_side() * tile_.team_depth()},
      {"TEAM_SIDE", tile_.team_side()},
      {"TEAM_DEPTH", tile_.team_depth()},
      {"TEAM_QUADS", tile_.team_quads()},
  };
  for (const auto& [name, number] : numbers) kernel_->define(name, number);
  kernel_->define("DELIVER(s, sum)", templates::kDeliver);
  if (tile_.slices > 1) kernel_->add_local_array({"SUMS", "shares", tile_.shares()});
  if (tile_.stage == 0) return;
  kernel_->define("STAGE", tile_.stage);
  kernel_->define("TURNS", tile_.stage / 4 / tile_.team_depth());
  kernel_->define("LEFT_PITCH", tile_.left_pitch());
  kernel_->define("RIGHT_GAP", tile_.right_gap());
  kernel_->define("LEFT_FETCHES", tile_.rows() * tile_.stage / 4 / tile_.group_size());
  kernel_->define("RIGHT_FETCHES", tile_.columns() * tile_.stage / 4 / tile_.group_size());
  kernel_->add_local_array({"QUAD", "lefts", tile_.lefts()});
  kernel_->add_local_array({"QUAD", "rights", tile_.rights()});
}

void Product::define_arithmetic() {
  const bool is_integer = per_word_ == 4;
  const std::string_view elements = is_integer ? "bytes" : per_word_ == 2 ? "halves" : "floats";
  kernel_->define("QUAD", per_word_ == 1 ? "float4" : "int4");
  kernel_->define("MAKE_QUAD", per_word_ == 1 ? "FLOAT4" : "INT4");
  kernel_->define("NO_WORD", per_word_ == 1 ? "0.0f" : "0");
  kernel_->define("SUMS", is_integer ? "int4" : "float4");
  kernel_->define("MAKE_SUMS", is_integer ? "INT4" : "FLOAT4");
  kernel_->define("ZERO", is_integer ? "0" : "0.0f");
  if (tile_.has_teams()) {
    kernel_->define("ITEM_PAIRS", tile_.item_rows / 2);
    kernel_->define("TEAM_PRODUCT", text("add_team_{}", elements));
    kernel_->define("TEAM_COLUMN(c)", templates::kTeamColumn);
  } else {
    kernel_->define("ADD_PRODUCTS", text("add_{}", elements));
  }
  const bool has_totals = problem_.centres_left || problem_.centres_right;
  kernel_->define("MULTIPLY",
                  text("{}{}{}", tile_.has_teams() ? templates::kMultiplyInTeams : templates::kMultiplyAlone,
                       problem_.centres_right ? templates::kTotalRows : "",
                       problem_.centres_left ? templates::kTotalColumns : ""));
  kernel_->define("HAS_TOTALS", has_totals ? 1 : 0);
  kernel_->define("CENTRE", has_totals ? templates::kCentreSums : "");
}

Access Product::access(const PreparedValue* side, int64_t width) const {
  return {width, per_word_ > 1 ? std::optional(bits_of(side->element)) : std::nullopt};
}

// `value`, or zeros past the depth.
std::string Product::within_depth(std::string_view k, std::string_view value, int64_t width) const {
  const int64_t words_read = tile_.stage != 0 ? tile_.stage : 4 * tile_.team_depth();
  if (problem_.depth.is_multiple_of(words_read * per_word_)) return text("({})", value);
  return text("(({}) < DEPTH ? ({}) : {})", k, value, width == 4 ? "MAKE_QUAD(NO_WORD)" : "NO_WORD");
}

// Word k, from the macro `part` of each of its depths. `place` is that macro's other argument.
std::string Product::packed(std::string_view part, std::string_view place) const {
  std::vector<std::string> parts;
  for (int64_t index = 0; index < per_word_; ++index) {
    const std::string one = text("{}({}, (k) * {} + {})", part, place, per_word_, index);
    parts.push_back(index == 0 ? one : text("({} << {})", one, index * 32 / per_word_));
  }
  return text("({})", joined(parts, " | "));
}

void Product::left(const Strided& side) {
  kernel_->define("ORIGIN(row)",
                  text("INT4({} + (row) * {}, 0, 0, 0)", side.start, kernel_->number(side.line_stride)));
  kernel_->define("LEFT_HAS(origin, k)", "true");
  kernel_->define("LEFT_AT(origin, k)", text("origin.x + (k) * {}", kernel_->number(side.depth_stride)));
  gathered_left(side.depth_stride.is(1) ? std::min(side.alignment, alignment_of(problem_.depth)) : 1);
}

// Each load takes a quad, a word or an element: the most that lies together.
void Product::gathered_left(int64_t alignment, std::string_view padding) {
  const int64_t width = alignment >= 4 * per_word_ ? 4 : 1;
  const bool in_words = alignment >= per_word_;
  const int64_t per_load = in_words ? per_word_ : 1;
  kernel_->read("left", problem_.left,
                per_load > 1 ? Access{width, ElementType::kI32} : access(problem_.left, width));
  const std::string pad = per_word_ == 4 ? text("CAST(int, CAST(uint, ({}) & 255) * {})", padding,
                                                in_words ? "0x01010101U" : "1U")
                                         : "NO_WORD";
  const std::string load =
      text("LEFT_HAS(origin, k) ? load_left((LEFT_AT(origin, k)) >> {}){} : {}({})", per_load / 2,
           flip(problem_.left, per_load), width == 4 ? "MAKE_QUAD" : "", pad);
  kernel_->define("LEFT(origin, k)", within_depth("k", load, width));
  kernel_->define("LEFT_WORD(origin, k)",
                  in_words ? text("LEFT(origin, (k) * {})", per_word_) : packed("LEFT", "origin"));
  kernel_->define("LEFT4(origin, k)", width == 4
                                          ? "LEFT_WORD(origin, k)"
                                          : "MAKE_QUAD(LEFT_WORD(origin, k), LEFT_WORD(origin, k + 1),\n"
                                            "LEFT_WORD(origin, k + 2), LEFT_WORD(origin, k + 3))");
}

void Product::right(const Strided& side) {
  const bool in_quads = side.alignment >= 4 && side.line_stride.is(1) && problem_.columns.is_multiple_of(4);
  const std::string strides[] = {kernel_->number(side.depth_stride), kernel_->number(side.line_stride)};
  read_right(text("{} + (k) * {} + min(column, COLUMNS - {}) * {}", side.start, strides[0], in_quads ? 4 : 1,
                  strides[1]),
             in_quads);
}

void Product::read_right(std::string_view address, bool in_quads, Packing packing) {
  Access form = access(problem_.right, in_quads ? 4 : 1);
  form.packing = packing;
  kernel_->read("right", problem_.right, form);
  kernel_->define("RIGHT(column, k)", text("(load_right({}){})", address, flip(problem_.right, 1)));
  kernel_->define("RIGHTS(column, k)",
                  within_depth("k",
                               in_quads ? "RIGHT(column, k)"
                                        : "MAKE_QUAD(RIGHT(column, k), RIGHT(column + 1, k),\n"
                                          "RIGHT(column + 2, k), RIGHT(column + 3, k))",
                               4));
  kernel_->define("RIGHT4(k, column)", packed("RIGHTS", "column"));
}

// Those of kernels/byte_panels.h hold words already, after a row of sums.
void Product::byte_panels() {
  kernel_->read("right", problem_.right, {4, ElementType::kI32, {.groups = problem_.matrices.value}});
  kernel_->define(
      "RIGHT4(k, column)",
      within_depth("(k) * 4", "load_right((PANEL(column) * (WORDS + 1) + (k) + 1) * 16 + ((column) & 15))",
                   4));
}

void Product::right_weights() {
  if (!problem_.right->is_constant()) {
    const Sizes sizes = sizes_of(*problem_.right);
    const std::string inputs = kernel_->number(sizes[1]);
    return read_right(
        text("(matrix * COLUMNS + min(column, COLUMNS - 1)) * DEPTH + (k) % {0} * {1} + (k) / {0}", inputs,
             kernel_->number(product_of(sizes.slice(2, sizes.size())))),
        false);
  }
  // The panels of kernels/panels.h suit a GPU as they are.
  static_assert(kernels::kPanelWidth == 16);
  kernel_->define("PANELS", divide_up(problem_.columns, 16));
  kernel_->define("PANEL(column)", "(matrix * PANELS + min((column) >> 4, PANELS - 1))");
  if (per_word_ == 4) return byte_panels();
  read_right("PANEL(column) * DEPTH * 16 + ((column) & 15) + (k) * 16", true,
             {.groups = problem_.matrices.value});
}

void Product::finish(int64_t tail_width, const Size& row_step, const Size& column_step) {
  const std::string steps[] = {kernel_->number(row_step), kernel_->number(column_step)};
  kernel_->define("PUT(row, column, sum)",
                  text("TAIL(matrix * {} + row, matrix * {} + column, sum)", steps[0], steps[1]));
  std::string finish = tail_width == 4 ? "PUT(row, column, sum)"
                                       : "{ PUT(row, column, sum.x)\n"
                                         "if (column + 1 < COLUMNS) PUT(row, column + 1, sum.y)\n"
                                         "if (column + 2 < COLUMNS) PUT(row, column + 2, sum.z)\n"
                                         "if (column + 3 < COLUMNS) PUT(row, column + 3, sum.w) }";
  // Products of halves overflow before any store, and an activation could hide that. Matrix units sum in f32.
  if (per_word_ == 2 && !tile_.has_teams() && problem_.left->source->is_narrowed) {
    kernel_->leave_note_on(*problem_.left);
    finish = text("{{ note_sums(&peak, sum);\n{} }}", finish);
  }
  kernel_->define("FINISH(row, column, sum)", finish);
}

}  // namespace onnxplan::gpu
