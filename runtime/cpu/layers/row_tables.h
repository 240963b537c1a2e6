#pragma once

#include "runtime/cpu/layers/method.h"

namespace onnxplan::cpu {

// Large weights are read once for each table, so tables are long. Both limits hold whole tiles of any height.
inline size_t table_pixels(const Layer& layer) {
  return std::min<size_t>(layer.pixels(), layer.taps() <= 128 ? 240 : 24);
}
inline size_t table_bytes(const Layer& layer) { return table_pixels(layer) * layer.taps() * sizeof(void*); }

// Calls work(pixels, table) for runs of some output pixels. `padding` is the pixel that lies outside the
// image.
template <class T>
void for_each_table(const Layer& layer, auto in, const T* padding, Range pixels, std::byte* memory,
                    const auto& work) {
  auto* table = reinterpret_cast<const T**>(memory);
  for (size_t first = pixels.first; first < pixels.end(); first += table_pixels(layer)) {
    const Range run{first, std::min(table_pixels(layer), pixels.end() - first)};
    kernels::fill_row_table(layer.window, in, padding, run.first, run.count, table);
    work(run, table);
  }
}

// The work grows with the padding, of which a window may have far more than the image has pixels.
inline bool is_mostly_image(const Layer& layer, const CpuContext& /*cpu*/) {
  const auto& [depth, height, width] = layer.window;
  return std::ranges::none_of(std::array{depth, height, width},
                              [](const auto& axis) { return axis.taps > 2 * axis.input + 64; });
}

// A method that filters each channel of bytes or halves alone, through row tables.
class TapMethod : public Method {
 public:
  using Method::Method;

  Tasks begin(Rows /*in*/, Scratch& scratch) override {
    padding_ = outside(scratch);
    const double cost =
        (layer_.multiply_adds() + static_cast<double>(layer_.pixels() * layer_.groups) * kElementCost) / 2;
    return {row_grid(cpu_.pool, {layer_.pixels(), layer_.groups}, 1, cost), cost, table_bytes(layer_)};
  }

  void compute(const Images& images, const Block& block, std::byte* memory) const override {
    const auto in = images.in.from(0, block.columns.first).as<ByteSource>();
    const size_t length = layer_.output_pixels();
    for_each_image(block.rows, length, [&](size_t image, Range part) {
      for_each_table(layer_, in, static_cast<const uint8_t*>(padding_),
                     {image * length + part.first, part.count}, memory,
                     [&](Range pixels, const uint8_t* const* table) {
                       filter(images, {0, pixels, block.columns}, table);
                     });
    });
  }

  Cuts cuts() const override { return {.by_rows = true}; }

 protected:
  // The pixel that padding reads.
  virtual const void* outside(Scratch& scratch) const = 0;
  // No block leaves its image. The table starts at its first channel.
  virtual void filter(const Images& images, const Block& block, const uint8_t* const* table) const = 0;

  const void* padding_ = nullptr;
};

}  // namespace onnxplan::cpu
