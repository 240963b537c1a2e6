#include "runtime/cpu/integer/windowed_product.h"

namespace onnxplan::cpu {
namespace {

constexpr size_t kRowStep = 24;  // Whole tiles of any height.

// Staged rows stay in the first-level cache if the weights stay in the second. Larger weights come from afar
// once for each piece of rows, so then the pieces are as long as the second-level cache allows.
// Kernels that widen the weights for each piece want long ones too.
size_t rows_to_stage(size_t depth, size_t columns, const kernels::IntegerKernels& kernels) {
  constexpr size_t kFirstLevel = 16 << 10;
  constexpr size_t kSecondLevel = 256 << 10;
  const size_t shared_scratch = kernels.product_scratch(0, depth);
  const size_t pitch =
      std::max(align_up(depth, kernels::kQuad), kernels.product_scratch(1, depth) - shared_scratch);
  const size_t room = pitch * columns <= kSecondLevel ? kFirstLevel : kSecondLevel;
  const size_t steps = room / std::max(pitch, std::min(columns, size_t{256})) / kRowStep;
  return std::clamp<size_t>(steps, shared_scratch != 0 ? 3 : 1, 10) * kRowStep;
}

bool is_pointwise(const kernels::Window& window) {
  const auto keeps = [](const kernels::WindowAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.pad == 0 && axis.input == axis.output;
  };
  return keeps(window.depth) && keeps(window.height) && keeps(window.width);
}

}  // namespace

WindowedProduct::WindowedProduct(const kernels::Window& window, size_t batch, const ColumnTerms& terms,
                                 const ByteInput& in, ByteDestination out,
                                 const kernels::IntegerKernels& kernels)
    : window_(window),
      terms_(terms),
      kernels_(kernels),
      in_(in),
      out_(out),
      pixels_(batch * output_pixels(window)),
      depth_(terms.shape().taps * terms.shape().inputs),
      staged_pitch_(align_up(depth_, kernels::kQuad)),
      staged_rows_(std::min(pixels_, rows_to_stage(depth_, terms.shape().columns, kernels))) {}

void WindowedProduct::run(ThreadPool& pool, Scratch& scratch) const {
  // Rounding a result costs about as much as this much more depth.
  constexpr size_t kResultDepth = 16;
  const auto cost = static_cast<size_t>(static_cast<double>(depth_ + kResultDepth) * kByteProductCost);
  const Grid grid = product_grid(pool, terms_.shape().groups, {pixels_, terms_.shape().columns}, cost, 2,
                                 kernels_.tile_columns);
  const PerWorker<uint8_t> staging(scratch, pool, staging_bytes());
  const auto results = static_cast<double>(grid.matrices * pixels_ * grid.extent.columns);
  const auto run_blocks = [&](Range blocks, size_t worker) {
    for (size_t index = blocks.first; index < blocks.end(); ++index)
      run_block(grid.block(index), staging[worker]);
  };
  if (grid.matrices > 1)
    return for_each_range(pool, grid.size(), results * static_cast<double>(cost), run_blocks);
  pool.parallel_for(grid.size(), [&](size_t index, size_t worker) { run_blocks({index, 1}, worker); });
}

size_t WindowedProduct::staging_bytes() const {
  return scratch_offset() + kernels_.product_scratch(staged_rows_, depth_);
}

// The staged rows and their sums come first.
size_t WindowedProduct::scratch_offset() const {
  return align_up(staged_rows_ * (staged_pitch_ + sizeof(int32_t)), kAlignment);
}

void WindowedProduct::run_block(const Block& block, uint8_t* staging) const {
  auto* row_sums = reinterpret_cast<int32_t*>(staging + staged_rows_ * staged_pitch_);
  for (size_t first = block.rows.first; first < block.rows.end(); first += staged_rows_) {
    const Block piece{block.matrix, {first, std::min(staged_rows_, block.rows.end() - first)}, block.columns};
    kernels::ByteProduct job = terms_.product(piece, out_);
    job.in = stage(piece, staging);
    job.scratch = staging + scratch_offset();
    if (terms_.needs_row_sums()) {
      kernels_.sum_rows({piece.rows.count, depth_}, job.in, row_sums);
      job.row_sums = row_sums;
    }
    kernels_.product(job);
  }
}

// What follows a staged row in its last quad meets weights of zero.
ByteSource WindowedProduct::stage(const Block& block, uint8_t* staging) const {
  const size_t inputs = terms_.shape().inputs;
  const ByteSource group = from(in_.rows, 0, block.matrix * inputs);
  const uint8_t flip = flip_for(in_, kernels_);
  const ByteDestination staged{staging, staged_pitch_};
  if (is_pointwise(window_)) {
    if (flip == 0 && depth_ == staged_pitch_) return from(group, block.rows.first);
    kernels_.copy({block.rows.count, depth_}, from(group, block.rows.first), flip, staged);
  } else if (depth_ != 0) {
    kernels_.gather_patches(
        {window_, block.rows.first, block.rows.count, inputs, group, padding_of(in_), flip, staged});
  }
  return {staged.data, staged.pitch};
}

}  // namespace onnxplan::cpu
