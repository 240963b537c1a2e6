#include "runtime/cpu/float/band_walk.h"

#include <cstring>

namespace onnxplan::cpu {
namespace {

// A band's input is about this large, but it has enough output pixels to fill the products' tiles.
constexpr size_t kBandFloats = size_t{32} * 1024;
constexpr size_t kLeastBandPixels = 48;

// The input rows that some output rows read.
Range rows_under(const kernels::WindowAxis& height, Range rows) {
  const auto clip = [&](size_t padded) {
    return std::min(padded - std::min(padded, height.pad), height.input);
  };
  const size_t first = clip(rows.first * height.stride);
  return {first, clip((rows.end() - 1) * height.stride + height.taps) - first};
}

// One worker's scratch.
struct BandMemory {
  size_t worker;
  size_t pitch;  // Of the pixels in `produced` and `filtered`.
  float* produced;
  float* filtered;
  float* pooling;
  const float** table;
  const float* zeros;
};

// Takes the bands of one image, from the top down.
class BandWalk {
 public:
  BandWalk(const BandChain& chain, const kernels::FloatKernels& kernels, const BandMemory& memory,
           size_t image)
      : chain_(chain), window_(chain.window()), kernels_(kernels), memory_(memory), image_(image) {}

  void run(Range rows) {
    const Range pixels{(image_ * window_.height.output + rows.first) * window_.width.output,
                       rows.count * window_.width.output};
    if (chain_.producer) produce(rows_under(window_.height, rows));
    const Source in = chain_.producer ? Source{memory_.produced, memory_.pitch}
                                      : from(chain_.in, image_ * input_pixels(window_));
    filter(rows, in,
           chain_.consumer ? Destination{memory_.filtered, memory_.pitch} : from(chain_.out, pixels.first));
    if (chain_.consumer) {
      kernels::Gemm product = chain_.consumer->product({0, pixels, {0, chain_.consumer->columns}});
      product.lhs = {memory_.filtered, memory_.pitch};
      product.out = from(chain_.out, pixels.first);
      kernels_.gemm(product);
    }
  }

 private:
  // Makes the band hold `rows`, keeping those that it shares with the last.
  void produce(Range rows) {
    const Convolution& conv = *chain_.producer;
    const size_t width = window_.width.input;
    const size_t row_floats = width * memory_.pitch;
    const size_t kept = held_.end() > rows.first ? held_.end() - rows.first : 0;
    std::memmove(memory_.produced, memory_.produced + (held_.count - kept) * row_floats,
                 kept * row_floats * sizeof(float));
    held_ = rows;
    if (chain_.direct) {
      return chain_.direct->run_rows(image_, {rows.first + kept, rows.count - kept},
                                     {memory_.produced + kept * row_floats, memory_.pitch}, memory_.worker);
    }

    const size_t origin = (image_ * window_.height.input + rows.first) * width;
    const size_t end = origin + rows.count * width;
    const bool is_pointwise = conv.is_pointwise();
    const size_t longest = is_pointwise ? end : table_pixels(conv.window);
    for (size_t first = origin + kept * width; first < end; first += longest) {
      kernels::Gemm product = conv.product({0, {first, std::min(longest, end - first)}, {0, conv.columns}});
      if (is_pointwise) {
        product.lhs = from(conv.in, first);
      } else {
        kernels::fill_row_table(conv.window, conv.in, memory_.zeros, first, product.extent.rows,
                                memory_.table);
        product.row_table = memory_.table;
      }
      product.out = from(Destination{memory_.produced, memory_.pitch}, first - origin);
      kernels_.gemm(product);
    }
  }

  // `in` starts at the first row that is held.
  void filter(Range rows, Source in, Destination out) const {
    if (chain_.depthwise) {
      kernels::DepthwiseRows job = chain_.depthwise->depthwise_rows(image_, rows, memory_.zeros);
      job.in = in;
      job.first_input_row = held_.first;
      job.out = out;
      return kernels_.depthwise_rows(job);
    }
    for (size_t row = 0; row < rows.count; ++row) {
      chain_.pooling->run_line(kernels_, rows.first + row, in, held_.first, memory_.pooling,
                               from(out, row * window_.width.output));
    }
  }

  const BandChain& chain_;
  const kernels::Window& window_;
  const kernels::FloatKernels& kernels_;
  BandMemory memory_;
  size_t image_;
  Range held_;
};

}  // namespace

void run_in_bands(const BandChain& chain, double cost, const FloatMachine& machine, Scratch& scratch) {
  const kernels::WindowAxis& height = chain.window().height;
  const kernels::WindowAxis& width = chain.window().width;
  const size_t pitch = align_up(chain.channels(), kernels::kPanelWidth);
  const size_t band = std::min(std::max(divide_up(kLeastBandPixels, width.output),
                                        kBandFloats / (width.input * pitch) / height.stride),
                               height.output);
  const size_t rows_held = std::min((band - 1) * height.stride + height.taps, height.input);

  const Convolution* producer = chain.producer ? &*chain.producer : nullptr;
  const PerWorker<float> produced(scratch, machine.pool, producer ? rows_held * width.input * pitch : 0);
  const PerWorker<float> filtered(scratch, machine.pool, chain.consumer ? band * width.output * pitch : 0);
  const PerWorker<float> pooling(scratch, machine.pool, chain.pooling ? chain.pooling->scratch_floats() : 0);
  const PerWorker<const float*> tables(scratch, machine.pool,
                                       producer ? table_pixels(producer->window) * producer->taps() : 0);
  const float* zeros = filled(scratch, std::max(chain.channels(), producer ? producer->inputs : 0), 0);

  for_each_range(machine.pool, chain.batch() * height.output, cost, [&](Range lines, size_t worker) {
    const BandMemory memory{worker,         pitch, produced[worker], filtered[worker], pooling[worker],
                            tables[worker], zeros};
    for (size_t line = lines.first; line < lines.end();) {
      const Range rows{line % height.output,
                       std::min(height.output - line % height.output, lines.end() - line)};
      BandWalk walk(chain, machine.kernels, memory, line / height.output);
      for_each_piece(rows, band, [&](Range piece) { walk.run(piece); });
      line += rows.count;
    }
  });
}

}  // namespace onnxplan::cpu
