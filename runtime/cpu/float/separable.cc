// Mobile networks widen an image, filter it depthwise, and narrow it again. The wide images are the largest
// in the model, and little arithmetic is done on each of their numbers. Here they never exist: a few rows at
// a time pass through the cache. The sums are those of the separate steps, bit for bit.

#include <cstring>

#include "runtime/cpu/float/layer.h"
#include "runtime/cpu/float/lowerings.h"

namespace onnxplan::cpu {
namespace {

// A wide image below this stays in the second-level cache anyway.
constexpr size_t kLeastImageFloats = size_t{96} * 1024;
// A band holds at least this many output pixels, to fill the products' tiles.
constexpr size_t kBandPixels = 48;

// Either pointwise layer may be missing.
template <class T>
struct Chain {
  std::optional<T> expand;
  T depthwise;
  std::optional<T> project;
};

// The input rows that some output rows read.
Range rows_under(const kernels::WindowAxis& height, Range rows) {
  const auto clip = [&](size_t padded) {
    return std::min(padded - std::min(padded, height.pad), height.input);
  };
  const size_t first = clip(rows.first * height.stride);
  return {first, clip((rows.end() - 1) * height.stride + height.taps) - first};
}

// One worker's walk down a range of output rows.
class BandWalk {
 public:
  BandWalk(const Chain<Convolution>& chain, const kernels::FloatKernels& kernels, size_t image,
           float* expanded)
      : chain_(chain), kernels_(kernels), image_(image), expanded_(expanded) {}

  void run(Range rows, const float* zeros, float* filtered) {
    const Convolution& depthwise = chain_.depthwise;
    kernels::DepthwiseRows job = depthwise.depthwise_rows(image_, rows, zeros);
    if (chain_.expand) {
      expand(rows_under(depthwise.window.height, rows));
      job.in = {expanded_, pitch_of(depthwise)};
      job.first_input_row = held_.first;
    }
    if (chain_.project) job.out = {filtered, pitch_of(depthwise)};
    kernels_.depthwise_rows(job);
    if (chain_.project) {
      kernels::Gemm product = product_for(*chain_.project, rows);
      product.lhs = {filtered, job.out.pitch};
      kernels_.gemm(product);
    }
  }

  // Pixels in the bands start on cache lines.
  static size_t pitch_of(const Convolution& depthwise) {
    return align_up(depthwise.groups, kernels::kPanelWidth);
  }

 private:
  Range pixels_of(const Convolution& pointwise, Range rows) const {
    const size_t width = pointwise.window.width.output;
    return {(image_ * pointwise.window.height.output + rows.first) * width, rows.count * width};
  }

  kernels::Gemm product_for(const Convolution& pointwise, Range rows) const {
    return pointwise.product({0, pixels_of(pointwise, rows), {0, pointwise.columns}});
  }

  // Makes the band hold `rows`, keeping those that it shares with the last.
  void expand(Range rows) {
    const Convolution& conv = *chain_.expand;
    const size_t pitch = pitch_of(chain_.depthwise);
    const size_t row_floats = conv.window.width.output * pitch;
    const size_t kept = held_.end() > rows.first ? held_.end() - rows.first : 0;
    std::memmove(expanded_, expanded_ + (held_.count - kept) * row_floats, kept * row_floats * sizeof(float));
    held_ = rows;

    const Range fresh{rows.first + kept, rows.count - kept};
    kernels::Gemm product = product_for(conv, fresh);
    product.lhs = from(conv.in, pixels_of(conv, fresh).first);
    product.out = {expanded_ + kept * row_floats, pitch};
    kernels_.gemm(product);
  }

  const Chain<Convolution>& chain_;
  const kernels::FloatKernels& kernels_;
  size_t image_;
  float* expanded_;
  Range held_;
};

class SeparableCall final : public FloatCall {
 public:
  SeparableCall(std::span<const PreparedStep> steps, const Chain<Layer>& layers, CpuContext& cpu)
      : FloatCall(steps, "separable", cpu), layers_(layers) {
    if (layers_.expand) layers_.expand->prepare(cpu);
    layers_.depthwise.prepare(cpu);
    if (layers_.project) layers_.project->prepare(cpu);
  }

  void run(Scratch& scratch) override {
    const Chain<Convolution> chain = bind(scratch);
    const Convolution& depthwise = chain.depthwise;
    const kernels::WindowAxis& height = depthwise.window.height;
    const kernels::WindowAxis& width = depthwise.window.width;
    const size_t band = divide_up(kBandPixels, width.output);
    const size_t pitch = BandWalk::pitch_of(depthwise);
    const size_t rows_held = std::min((band - 1) * height.stride + height.taps, height.input);
    const PerWorker<float> expanded(scratch, machine_.pool,
                                    chain.expand ? rows_held * width.input * pitch : 0);
    const PerWorker<float> filtered(scratch, machine_.pool, chain.project ? band * width.output * pitch : 0);
    const float* zeros = filled(scratch, depthwise.groups, 0);

    for_each_range(
        machine_.pool, depthwise.batch * height.output, operations() / 2, [&](Range lines, size_t worker) {
          for (size_t line = lines.first; line < lines.end();) {
            const Range rows{line % height.output,
                             std::min(height.output - line % height.output, lines.end() - line)};
            BandWalk walk(chain, machine_.kernels, line / height.output, expanded[worker]);
            for_each_piece(rows, band, [&](Range piece) { walk.run(piece, zeros, filtered[worker]); });
            line += rows.count;
          }
        });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return (!layers_.expand || layers_.expand->accepts_pitch(value)) &&
           layers_.depthwise.accepts_pitch(value) &&
           (!layers_.project || layers_.project->accepts_pitch(value));
  }

  double operations() const override {
    return (layers_.expand ? layers_.expand->operations() : 0) + layers_.depthwise.operations() +
           (layers_.project ? layers_.project->operations() : 0);
  }

 private:
  Chain<Convolution> bind(Scratch& scratch) const {
    Chain<Convolution> chain{.depthwise = layers_.depthwise.with_weights(scratch)};
    if (layers_.expand) chain.expand = layers_.expand->with_weights(scratch);
    if (layers_.project) {
      chain.project = layers_.project->with_weights(scratch);
      chain.project->epilogue.residual = source_of(layers_.project->residual());
    }
    (chain.expand ? *chain.expand : chain.depthwise).in = source_of(step().input(0));
    (chain.project ? *chain.project : chain.depthwise).out = destination_of(steps().back().output());
    return chain;
  }

  Chain<Layer> layers_;
};

}  // namespace

CallPtr fuse_separable_conv(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  std::optional<Layer> expand = Layer::in_chain(upcoming, 0, cpu);
  if (!expand || !expand->shape().is_plain_product() || expand->residual() != nullptr) expand.reset();
  size_t count = expand ? 1 : 0;

  const std::optional<Layer> depthwise = Layer::in_chain(upcoming, count++, cpu);
  if (!depthwise || depthwise->residual() != nullptr) return nullptr;
  const Convolution& shape = depthwise->shape();
  if (!shape.is_depthwise() || !is_flat(shape.window) ||
      !kernels::float_kernels(cpu.isa).fits_depthwise_rows(shape.window.height, shape.window.width) ||
      shape.batch * input_pixels(shape.window) * shape.groups < kLeastImageFloats) {
    return nullptr;
  }

  std::optional<Layer> project = Layer::in_chain(upcoming, count, cpu);
  if (project && !project->shape().is_plain_product()) project.reset();
  if (project) ++count;
  if (count == 1) return nullptr;
  return std::make_unique<SeparableCall>(upcoming.first(count), Chain<Layer>{expand, *depthwise, project},
                                         cpu);
}

}  // namespace onnxplan::cpu
