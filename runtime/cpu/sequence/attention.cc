#include "runtime/ops/attention/attention.h"

#include <cmath>

#include "kernels/panels.h"
#include "runtime/cpu/float/float_call.h"
#include "runtime/cpu/sequence/lowerings.h"

namespace onnxplan::cpu {
namespace {

using kernels::kPanelWidth;
using ops::Attention;

// Takes a block of queries through both products while its scores are in cache. A worker packs a head's keys
// and values once for all the blocks that it has of that head.
class AttentionCall final : public FloatCall {
 public:
  AttentionCall(const PreparedStep& step, const Attention& op, CpuContext& cpu)
      : FloatCall(step, "attention", cpu), op_(op) {
    const PreparedValue* mask = step.input(Attention::kMask);
    geometry_ = op.geometry(step.input(0)->extents, step.input(1)->extents, step.input(2)->extents,
                            mask ? &mask->extents : nullptr);
    keys_ = static_cast<size_t>(geometry_.keys);
    key_size_ = static_cast<size_t>(geometry_.key_size);
    value_size_ = static_cast<size_t>(geometry_.value_size);
    padded_keys_ = align_up(keys_, kPanelWidth);
    blocks_ = divide_up(geometry_.queries, kBlockRows);
  }

  void run(Scratch& scratch) override {
    const size_t rows = std::min<size_t>(kBlockRows, geometry_.queries);
    const size_t packed_keys = packs() ? padded_keys_ : 0;
    const PerWorker<float> keys(scratch, machine_.pool, packed_keys * key_size_);
    const PerWorker<float> values(scratch, machine_.pool, packed_keys * align_up(value_size_, kPanelWidth));
    const PerWorker<float> queries(scratch, machine_.pool, rows * key_size_);
    const PerWorker<float> scores(scratch, machine_.pool, rows * padded_keys_);
    const auto elements = static_cast<double>(step().input(1)->size() + step().input(2)->size());
    const auto work = [&](Range tasks, size_t worker) {
      attend_blocks(tasks, {keys[worker], values[worker], queries[worker], scores[worker]});
    };
    for_each_range(machine_.pool, geometry_.batch * geometry_.heads * blocks_,
                   operations() / 2 + elements * kElementCost, work);
  }

  // Queries, keys and values may then be slices of one product.
  bool accepts_pitch(const PreparedValue& value) const override {
    return value.rank() == 3 && &value != step().input(Attention::kMask) && &value != step().output();
  }

  double operations() const override {
    return 2 * static_cast<double>(geometry_.batch * geometry_.heads * geometry_.queries) *
           static_cast<double>(keys_ * (key_size_ + value_size_));
  }

 private:
  static constexpr size_t kBlockRows = 48;

  struct Memory {
    float* keys;
    float* values;
    float* queries;
    float* scores;
  };

  // A decoder's single query reads the keys and values where they lie.
  bool packs() const { return geometry_.queries > 1; }

  Source head_of(Attention::Input input, Attention::Steps steps, int64_t item, int64_t head) const {
    const PreparedValue& value = *step().input(input);
    if (value.rank() == 3)
      steps = {steps.batch == 0 ? 0 : value.extents[1] * value.pitch, steps.head, value.pitch};
    return {value.data<float>() + steps.at(item, head, 0), static_cast<size_t>(steps.row)};
  }

  void pack(int64_t item, int64_t head, const Memory& memory) const {
    const Source keys = head_of(Attention::kKeys, geometry_.key, item, head);
    for (size_t first = 0; first < keys_; first += kPanelWidth) {
      float* panel = memory.keys + first * key_size_;
      const size_t width = std::min(kPanelWidth, keys_ - first);
      if (width < kPanelWidth) std::fill_n(panel, key_size_ * kPanelWidth, 0.0F);
      machine_.kernels.transpose({width, key_size_}, from(keys, first), {panel, kPanelWidth});
    }
    const Source values = head_of(Attention::kValues, geometry_.value, item, head);
    for (size_t first = 0; first < value_size_; first += kPanelWidth) {
      float* panel = memory.values + first * keys_;
      const size_t width = std::min(kPanelWidth, value_size_ - first);
      if (width < kPanelWidth) std::fill_n(panel, keys_ * kPanelWidth, 0.0F);
      machine_.kernels.unary({}, {keys_, width}, from(values, 0, first), {panel, kPanelWidth});
    }
  }

  void attend_blocks(Range tasks, const Memory& memory) const {
    for (size_t task = tasks.first; task < tasks.end(); ++task) {
      const int64_t item = static_cast<int64_t>(task / blocks_) / geometry_.heads;
      const int64_t head = static_cast<int64_t>(task / blocks_) % geometry_.heads;
      const bool is_new_key_head = task == tasks.first || task % (blocks_ * geometry_.group) == 0;
      if (packs() && is_new_key_head) pack(item, head / geometry_.group, memory);
      const size_t first = task % blocks_ * kBlockRows;
      attend(item, head, {first, std::min(kBlockRows, geometry_.queries - first)}, memory);
    }
  }

  void attend(int64_t item, int64_t head, Range rows, const Memory& memory) const {
    const kernels::FloatKernels& kernels = machine_.kernels;
    const size_t visible = op_.causal ? std::min(rows.end(), keys_) : keys_;
    const Extent extent{rows.count, visible};
    const Destination scores{memory.scores, padded_keys_};
    const Source queries = from(head_of(Attention::kQueries, geometry_.query, item, head), rows.first);
    kernels.unary({kernels::UnaryFunction::kAffine, geometry_.scale, 0}, {rows.count, key_size_}, queries,
                  {memory.queries, key_size_});
    if (packs()) {
      kernels.gemm({.extent = extent,
                    .depth = key_size_,
                    .lhs = {memory.queries, key_size_},
                    .panels = memory.keys,
                    .panel_pitch = key_size_ * kPanelWidth,
                    .out = scores});
    } else {
      const Source keys = head_of(Attention::kKeys, geometry_.key, item, head / geometry_.group);
      kernels.dot_rows({visible, key_size_}, keys, memory.queries, scores.data);
    }

    hide_keys(item, head, rows.first, extent, scores);
    kernels.softmax_rows(extent, {scores.data, scores.pitch}, scores);

    float* out = step().output()->data<float>() + geometry_.output.at(item, head, 0);
    if (packs()) {
      kernels.gemm({.extent = {rows.count, value_size_},
                    .depth = visible,
                    .lhs = {scores.data, scores.pitch},
                    .panels = memory.values,
                    .panel_pitch = keys_ * kPanelWidth,
                    .out = from(Destination{out, static_cast<size_t>(geometry_.output.row)}, rows.first)});
    } else {
      const Source values = head_of(Attention::kValues, geometry_.value, item, head / geometry_.group);
      kernels.weigh_rows({visible, value_size_}, values, scores.data, out);
    }
  }

  void hide_keys(int64_t item, int64_t head, size_t first_row, Extent extent, Destination scores) const {
    if (const PreparedValue* given = step().input(Attention::kMask)) {
      const kernels::Operand mask{given->data<float>() + geometry_.mask.at(item, head, 0),
                                  static_cast<size_t>(geometry_.mask.row), geometry_.mask_column_step == 0};
      machine_.kernels.binary(kernels::BinaryFunction::kAdd, extent, {scores.data, scores.pitch},
                              from(mask, first_row), scores);
    }
    for (size_t row = 0; op_.causal && first_row + row + 1 < extent.columns; ++row) {
      std::fill(from(scores, row, first_row + row + 1).data, from(scores, row, extent.columns).data,
                -INFINITY);
    }
  }

  const Attention& op_;
  Attention::Geometry geometry_;
  size_t keys_ = 0;
  size_t padded_keys_ = 0;
  size_t key_size_ = 0;
  size_t value_size_ = 0;
  size_t blocks_ = 0;  // For each head.
};

}  // namespace

CallPtr lower_attention(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<Attention>();
  if (op == nullptr || !is_float(step)) return nullptr;
  return std::make_unique<AttentionCall>(step, *op, cpu);
}

}  // namespace onnxplan::cpu
