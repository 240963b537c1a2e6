#include <utility>

#include "runtime/cpu/integer/lowerings.h"
#include "runtime/cpu/integer/windowed_product.h"
#include "runtime/ops/integer/layers.h"
#include "runtime/schedule/sum_range.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {
namespace {

using Input = ops::IntegerMatMul::Input;

// A lone matrix is shared among the threads. Of several, each thread packs and multiplies its own.
class MatMulCall final : public IntegerCall {
 public:
  MatMulCall(const PreparedStep& step, const ops::IntegerMatMul& op, CpuContext& cpu)
      : IntegerCall(step, "gemm", cpu),
        op_(op),
        geometry_(op.form.geometry(step.input(Input::kLhs)->extents, step.input(Input::kRhs)->extents)),
        shape_{.columns = static_cast<size_t>(geometry_.columns),
               .inputs = static_cast<size_t>(geometry_.depth)},
        matrices_(static_cast<size_t>(element_count(geometry_.batch))),
        rows_(static_cast<size_t>(geometry_.rows)) {
    // Matrices that share their right side are one tall matrix.
    if (!op.form.lhs_transposed && step.input(Input::kRhs)->size() == shape_.inputs * shape_.columns) {
      rows_ *= std::exchange(matrices_, 1);
    }
    product_.emplace(Layer{.batch = rows_, .inputs = shape_.inputs, .columns = shape_.columns}, cpu);
    terms_.assign(matrices_ == 1 ? 1 : cpu.pool.size(), ColumnTerms(shape_));
  }

  void run(Scratch& scratch) override {
    const size_t panel_bytes = kernels::byte_panels_size(shape_);
    const size_t memory_bytes = panel_bytes + (op_.form.lhs_transposed ? rows_ * shape_.inputs : 0);
    const ByteDestination out{result().data<uint8_t>(), shape_.columns * size_of(op_.output.element)};
    if (matrices_ == 1) {
      const ByteInput lhs = prepare(0, terms_[0], scratch.take<uint8_t>(memory_bytes).data());
      return run_tasks(pool_, scratch, product_->tasks(), [&](const Block& block, std::byte* staging) {
        product_->compute(terms_[0], lhs, out, block, staging);
      });
    }

    const PerWorker<uint8_t> memory(scratch, pool_, memory_bytes);
    const PerWorker<std::byte> staging(scratch, pool_, product_->tasks().worker_bytes);
    const double cost =
        operations() / 2 * kByteProductCost + static_cast<double>(matrices_ * panel_bytes) * kElementCost;
    for_each_range(pool_, matrices_, cost, [&](Range range, size_t worker) {
      for (size_t matrix = range.first; matrix < range.end(); ++matrix) {
        const ByteInput lhs = prepare(matrix, terms_[worker], memory[worker]);
        product_->compute(terms_[worker], lhs, from(out, matrix * rows_),
                          {0, {0, rows_}, {0, shape_.columns}}, staging[worker]);
      }
    });
  }

  double operations() const override {
    return 2 * static_cast<double>(step().output()->size()) * static_cast<double>(shape_.inputs);
  }

 private:
  // Returns the left side. `memory` takes the right side's panels, and then the left side if it must be
  // transposed.
  ByteInput prepare(size_t matrix, ColumnTerms& terms, uint8_t* memory) const {
    const Index index = index_at(static_cast<int64_t>(matrix), geometry_.batch);
    ByteInput lhs = byte_input_of(*step().input(Input::kLhs), step().input(Input::kLhsZeroPoint));
    const ByteInput rhs = byte_input_of(*step().input(Input::kRhs), step().input(Input::kRhsZeroPoint));
    const size_t depth = shape_.inputs;

    const auto strides = op_.form.rhs_transposed ? kernels::WeightStrides{depth, 1}
                                                 : kernels::WeightStrides{1, shape_.columns};
    kernels::pack_byte_panels(shape_, rhs.is_signed, rhs.rows.data + offset_of(index, geometry_.rhs_strides),
                              strides, memory);
    lhs.rows = {lhs.rows.data + offset_of(index, geometry_.lhs_strides), depth};
    if (op_.form.lhs_transposed) {
      uint8_t* copy = memory + kernels::byte_panels_size(shape_);
      kernels_.transpose({depth, rows_}, {lhs.rows.data, rows_}, {copy, depth});
      lhs.rows.data = copy;
    }

    const float scales =
        step().input(Input::kLhs)->quantization().scale() * step().input(Input::kRhs)->quantization().scale();
    const Affine weights{op_.form.scale, rhs.zero_point};
    terms.fill({.in = lhs,
                .input_scale = scales,
                .signed_weights = rhs.is_signed,
                .weights = {&weights, 1},
                .output = &op_.output},
               memory, kernels_);
    return lhs;
  }

  const ops::IntegerMatMul& op_;
  ops::MatMul::Geometry geometry_;
  kernels::PanelShape shape_;
  size_t matrices_;
  size_t rows_;
  std::optional<WindowedProduct> product_;
  std::vector<ColumnTerms> terms_;  // For each worker.
};

}  // namespace

CallPtr lower_byte_matmul(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::IntegerMatMul>();
  if (op == nullptr || !has_bytes(*step.input(Input::kLhs)) || !has_bytes(*step.input(Input::kRhs)))
    return nullptr;
  // A scale of zero or NaN could make a product NaN, which the kernels do not round.
  if (!(op->form.scale != 0 && op->form.scale == op->form.scale)) return nullptr;
  return sums_fit_32_bits(step) ? std::make_unique<MatMulCall>(step, *op, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
