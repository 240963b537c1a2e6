// Attention as three launches: the scores into scratch memory, their softmax, and the product with the
// values.
#include "runtime/ops/attention/attention.h"

#include <algorithm>

#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/gpu/writer/product.h"

namespace onnxplan::gpu {
namespace {

using ops::Attention;

constexpr double kMostScores = 1 << 29;
constexpr int64_t kFar = 1 << 29;  // No sequence is longer, and three such numbers add up within an int.

Attention::Geometry geometry_of(const PreparedStep& step) {
  std::array<const Extents*, Attention::kEnds> extents{};
  for (size_t input = 0; input < extents.size(); ++input)
    extents[input] = step.input(input) != nullptr ? &step.input(input)->extents : nullptr;
  return step.op<Attention>()->geometry(extents);
}

// An operand as [batch, heads, rows, size], whether or not its heads are merged.
struct Heads {
  Heads(const PreparedValue& value, int64_t count) {
    const Sizes sizes = sizes_of(value);
    const Sizes strides = broadcast_strides_of(value, value.rank());
    const bool is_merged = value.rank() == 3;
    rows = sizes[sizes.size() - 2];
    size = is_merged ? divide_up(sizes.back(), count) : sizes.back();
    batch_stride = strides[0];
    head_stride = is_merged ? size : strides[1];
    pitch = pitch_of(value);
    alignment = std::min(alignment_of(value), alignment_of(size));
  }

  std::string start(Kernel& kernel, std::string_view head) const {
    return text("matrix / HEADS * {} + {} * {}", kernel.number(batch_stride), head,
                kernel.number(head_stride));
  }

  Size rows;
  Size size;
  Size batch_stride;
  Size head_stride;
  Size pitch;
  int64_t alignment = 1;
};

class AttentionWriter {
 public:
  AttentionWriter(const PreparedStep& step, Launches& launches)
      : step_(step),
        op_(*step.op<Attention>()),
        launches_(launches),
        geometry_(geometry_of(step)),
        queries_(*step.input(Attention::kQueries), geometry_.heads),
        keys_(*step.input(Attention::kKeys), geometry_.heads / geometry_.group),
        values_(*step.input(Attention::kValues), geometry_.heads / geometry_.group),
        matrices_(sizes_of(*step.output())[0] * geometry_.heads) {}

  void write() {
    write_scores();
    write_weights();
    write_mixture();
  }

 private:
  void define_heads(Kernel& kernel) const {
    kernel.define("HEADS", geometry_.heads);
    kernel.define("HEAD", "(matrix % HEADS)");
    kernel.define("KEY_HEAD", text("(HEAD / {})", geometry_.group));
  }

  // Reads a mask at one of the matrix's scores.
  std::string entry(Kernel& kernel, const std::string& name, Attention::Input input, std::string_view row,
                    std::string_view column) const {
    const Sizes strides = broadcast_strides_of(*step_.input(input), 4);
    kernel.read(name, step_.input(input));
    std::string at = text("matrix / HEADS * {}", kernel.number(strides[0]));
    at += text(" + HEAD * {}", kernel.number(strides[1]));
    at += text(" + ({}) * {}", row, kernel.number(strides[2]));
    return text("load_{}({} + ({}) * {})", name, at, column, kernel.number(strides[3]));
  }

  // The mask is added as the scores are stored, unless the softmax must see the two apart.
  bool masks_late() const {
    return step_.input(Attention::kKept) != nullptr || op_.guard == Attention::Guard::kMaskedRows;
  }

  // Follows Attention::seen_keys.
  void define_seen_keys(Kernel& kernel) const {
    std::string queries_end = "QUERIES";
    if (const PreparedValue* ends = step_.input(Attention::kEnds)) {
      kernel.read("ends", ends, {.element = ElementType::kI32});
      queries_end = text("clamp(load_ends(matrix / HEADS * 2 * {0}), -{1}, {1})",
                         kernel.number(broadcast_strides_of(*ends, 1)[0]), kFar);
    }
    kernel.define("START", text("const int matrix = line / QUERIES;\n"
                                "const int query = line % QUERIES;\n"
                                "const int queries_end = {};\n"
                                "const int position = queries_end - QUERIES + query;",
                                queries_end));
    std::string end = op_.padded ? "min(LENGTH, queries_end)" : "LENGTH";
    if (op_.causal || op_.right_window >= 0)
      end = text("min({}, position + 1 + {})", end, op_.causal ? 0 : std::min(op_.right_window, kFar));
    kernel.define("END", end);
    kernel.define(
        "FIRST", op_.left_window >= 0 ? text("max(position - {}, 0)", std::min(op_.left_window, kFar)) : "0");
  }

  void write_weights() {
    Kernel& kernel = add_line_kernel(launches_, "softmax", kernels::gpu::kAttentionWeights,
                                     {{matrices_ * queries_.rows, keys_.rows}, 1, 2});
    kernel.allow_in_place();
    kernel.read("source", nullptr);
    kernel.write("result", nullptr);
    define_heads(kernel);
    kernel.define("QUERIES", queries_.rows);
    define_seen_keys(kernel);

    std::string score = "load_source(AT(i))";
    if (step_.input(Attention::kKept) != nullptr)
      score = text("({} != 0.0f ? {} : 0.0f)", entry(kernel, "kept", Attention::kKept, "query", "i"), score);
    const bool adds_mask = step_.input(Attention::kMask) != nullptr && masks_late();
    kernel.define("MASK(i)", adds_mask ? entry(kernel, "mask", Attention::kMask, "query", "i") : "0.0f");
    kernel.define("SCORE(i)", text("({} + MASK(i))", score));
    kernel.define("GUARDS_MASKED", op_.guard == Attention::Guard::kMaskedRows ? 1 : 0);
    kernel.define("GUARDS_NAN", op_.guard == Attention::Guard::kNanRows ? 1 : 0);
  }

  void write_scores() {
    Product product(launches_, {"scores", matrices_, queries_.rows, keys_.rows, keys_.size,
                                step_.input(Attention::kQueries), step_.input(Attention::kKeys)});
    Kernel& kernel = product.kernel();
    define_heads(kernel);
    kernel.write("result", nullptr);
    product.left({queries_.start(kernel, "HEAD"), queries_.pitch, 1, queries_.alignment});
    product.right({keys_.start(kernel, "KEY_HEAD"), keys_.pitch, 1});

    std::string score = text("sum * {}", literal(geometry_.scale));
    if (op_.cap > 0)
      score = text("{} * tanh(sum * {})", literal(op_.cap), literal(geometry_.scale / op_.cap));
    if (step_.input(Attention::kMask) != nullptr && !masks_late())
      score += " + " + entry(kernel, "mask", Attention::kMask, "row", "column");
    kernel.define("TAIL(row, column, sum)",
                  text("store_result((matrix * ROWS + row) * COLUMNS + column, {});", score));
    product.finish(1, 0, 0);
  }

  void write_mixture() {
    const Heads output(*step_.output(), geometry_.heads);
    const int64_t width = output.alignment >= 4 ? 4 : 1;
    Product product(launches_, {"mixture", matrices_, queries_.rows, values_.size, keys_.rows, nullptr,
                                step_.input(Attention::kValues)});
    Kernel& kernel = product.kernel();
    define_heads(kernel);
    kernel.write("result", step_.output(), {width});
    product.left({"matrix * ROWS * DEPTH", keys_.rows, 1, 4});
    product.right({values_.start(kernel, "KEY_HEAD"), 1, values_.pitch, values_.alignment});
    const std::string start = output.start(kernel, "HEAD");
    kernel.define("TAIL(row, column, sum)",
                  text("store_result({} + (row) * {} + column, sum);", start, kernel.number(output.pitch)));
    product.finish(width, 0, 0);
  }

  const PreparedStep& step_;
  const Attention& op_;
  Launches& launches_;
  Attention::Geometry geometry_;
  Heads queries_;
  Heads keys_;
  Heads values_;
  Size matrices_;
};

}  // namespace

std::optional<Recipe> lower_attention(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  if (step.op<Attention>() == nullptr || !has_floats(step.input(Attention::kKeys))) return std::nullopt;
  const Attention::Geometry shape = geometry_of(step);
  const double scores =
      static_cast<double>(shape.batch * shape.heads * shape.queries) * static_cast<double>(shape.keys);
  // With every input, the softmax would need a fifth buffer.
  const bool has_every_input = std::ranges::count(step.inputs, nullptr) == 0 && step.input(Attention::kEnds);
  if (scores > kMostScores || shape.repeats || has_every_input) return std::nullopt;
  return Recipe{
      .steps = upcoming.first(1),
      .method = "attention",
      .write = [](Steps steps, Launches& launches) { AttentionWriter(steps.front(), launches).write(); },
      .operations = 2 * scores * static_cast<double>(shape.key_size + shape.value_size),
      .has_small_kernels = true,
      .scratch_bytes = static_cast<size_t>(scores) * sizeof(float),
      .loop_rounds = 3 * std::max(shape.keys, shape.key_size) / 4};
}

}  // namespace onnxplan::gpu
