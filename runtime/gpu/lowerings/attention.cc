// Attention as three launches: the scores into scratch memory, their softmax, and the product with the
// values.
#include "runtime/ops/attention/attention.h"

#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/gpu/writer/product.h"

namespace onnxplan::gpu {
namespace {

using ops::Attention;

constexpr double kMostScores = 1 << 29;

Attention::Geometry geometry_of(const PreparedStep& step) {
  const PreparedValue* mask = step.input(Attention::kMask);
  return step.op<Attention>()->geometry(step.input(0)->extents, step.input(1)->extents,
                                        step.input(2)->extents, mask != nullptr ? &mask->extents : nullptr);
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
        launches_(launches),
        geometry_(geometry_of(step)),
        queries_(*step.input(Attention::kQueries), geometry_.heads),
        keys_(*step.input(Attention::kKeys), geometry_.heads / geometry_.group),
        values_(*step.input(Attention::kValues), geometry_.heads / geometry_.group),
        matrices_(sizes_of(*step.output())[0] * geometry_.heads) {}

  void write() {
    write_scores();
    Kernel& softmax = add_softmax(launches_, {{matrices_ * queries_.rows, keys_.rows}, 1, 2}, false);
    softmax.read("source", nullptr);
    softmax.write("result", nullptr);
    write_mixture();
  }

 private:
  void define_heads(Kernel& kernel) const {
    kernel.define("HEADS", geometry_.heads);
    kernel.define("HEAD", "(matrix % HEADS)");
    kernel.define("KEY_HEAD", text("(HEAD / {})", geometry_.group));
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
    if (const PreparedValue* mask = step_.input(Attention::kMask)) {
      const Sizes strides = broadcast_strides_of(*mask, 4);
      kernel.read("mask", mask);
      score += text(" + load_mask(matrix / HEADS * {}", kernel.number(strides[0]));
      score += text(" + HEAD * {}", kernel.number(strides[1]));
      score += text(" + (row) * {}", kernel.number(strides[2]));
      score += text(" + (column) * {})", kernel.number(strides[3]));
    }
    if (step_.op<Attention>()->causal) score = text("(column) > (row) ? -INFINITY : {}", score);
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
  if (scores > kMostScores) return std::nullopt;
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
