#include "kernels/float/winograd.h"

#include "kernels/float/entry_points.h"
#include "kernels/gemm/winograd_contrast.h"
#include "kernels/gemm/winograd_products.h"
#include "kernels/gemm/winograd_transforms.h"
#include "kernels/simd/activation.h"
#include "kernels/simd/denormals.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

constexpr size_t kMostTaps = 25;
constexpr size_t kMostOutputs = Winograd::outputs(3);

// A tile's outputs that lie in the image.
struct Patch {
  size_t image;
  size_t y;
  size_t x;
  size_t height;
  size_t width;
};

// Walks a job's tiles in order.
class Patches {
 public:
  Patches(const Winograd& job, size_t height, size_t width) : job_(job), height_(height), width_(width) {
    const size_t across = divide_up(job.width.output, width);
    const size_t down = divide_up(job.height.output, height);
    const size_t line = job.first_tile / across;
    next_ = {.image = line / down, .y = line % down * height, .x = job.first_tile % across * width};
  }

  Patch take() {
    Patch patch = next_;
    patch.height = smaller(height_, job_.height.output - patch.y);
    patch.width = smaller(width_, job_.width.output - patch.x);
    next_.x = patch.x + width_ < job_.width.output ? patch.x + width_ : 0;
    if (next_.x == 0) next_.y = patch.y + height_ < job_.height.output ? patch.y + height_ : 0;
    if (next_.x == 0 && next_.y == 0) ++next_.image;
    return patch;
  }

 private:
  const Winograd& job_;
  size_t height_;
  size_t width_;
  Patch next_{};
};

// The input at a distance from the first that a patch reads.
const float* input_pixel(const Winograd& job, const Patch& patch, size_t down, size_t across) {
  // A position before the image wraps round, and so fails the same test as one after it.
  const size_t y = patch.y + down - job.height.pad;
  const size_t x = patch.x + across - job.width.pad;
  const size_t pixel = (patch.image * job.height.input + y) * job.width.input + x;
  return y < job.height.input && x < job.width.input ? job.in.data + pixel * job.in.pitch : job.zeros;
}

size_t output_pixel(const Winograd& job, const Patch& patch, size_t down) {
  return (patch.image * job.height.output + patch.y + down) * job.width.output + patch.x;
}

// Returns false if the tile must be summed directly.
template <size_t Rows>
[[gnu::noinline]] bool transform_input_tile(const Winograd& job, const Patch& patch,
                                            const WinogradLayout layout, float* to) {
  const float* pixels[Rows][kSide];
  for (size_t i = 0; i < Rows; ++i) {
    ONNXPLAN_UNROLL
    for (size_t j = 0; j < kSide; ++j) pixels[i][j] = input_pixel(job, patch, i, j);
  }
  Vector even_squares{};
  Vector odd_squares{};
  for_each_vector(job.inputs, [&](size_t channel, auto lanes) ONNXPLAN_INLINE {
    Vector across[Rows][kSide];
    Vector line[kSide];
    for (size_t i = 0; i < Rows; ++i) {
      ONNXPLAN_UNROLL
      for (size_t j = 0; j < kSide; ++j) line[j] = load(pixels[i][j] + channel, lanes);
      transform_input(line, across[i]);
      // The first point has the even inputs in it, and the last the odd ones.
      even_squares = mul_add(across[i][0], across[i][0], even_squares);
      odd_squares = mul_add(across[i][kSide - 1], across[i][kSide - 1], odd_squares);
    }
    float* first = to + layout.channel_offset(channel);
    for (size_t j = 0; j < kSide; ++j) {
      if constexpr (Rows == 1) {
        store(first + j * layout.input_point, across[0][j]);
      } else {
        Vector points[kSide];
        ONNXPLAN_UNROLL
        for (size_t i = 0; i < kSide; ++i) line[i] = across[i][j];
        transform_input(line, points);
        ONNXPLAN_UNROLL
        for (size_t i = 0; i < kSide; ++i) store(first + (i * kSide + j) * layout.input_point, points[i]);
      }
    }
  });
  return has_low_contrast(job, pixels, {patch.height, patch.width}, even_squares + odd_squares);
}

template <size_t Rows, size_t Outputs>
void transform_output_tile(const Winograd& job, const Patch patch, Source sums, size_t column,
                           size_t columns) {
  const size_t first = output_pixel(job, patch, 0);
  const size_t image_width = job.width.output;
  const Epilogue epilogue = job.epilogue;
  const Destination out{job.out.data + column, job.out.pitch};
  const Clamp limits = clamp_for(epilogue.activation);
  for_each_vector(columns, [&](size_t channel, auto lanes) {
    Vector down[kSide][Outputs];
    Vector line[kSide];
    for (size_t j = 0; j < kSide; ++j) {
      ONNXPLAN_UNROLL
      for (size_t i = 0; i < Rows; ++i) line[i] = load(sums.data + (i * kSide + j) * sums.pitch + channel);
      if constexpr (Rows == 1) {
        down[j][0] = line[0];
      } else {
        transform_output(line, down[j]);
      }
    }
    const Vector bias = epilogue.bias != nullptr ? load(epilogue.bias + column + channel, lanes) : Vector{};
    for (size_t y = 0; y < (Rows == 1 ? 1 : patch.height); ++y) {
      Vector pixels[Outputs];
      ONNXPLAN_UNROLL
      for (size_t j = 0; j < kSide; ++j) line[j] = down[j][y];
      transform_output(line, pixels);
      ONNXPLAN_UNROLL
      for (size_t x = 0; x < Outputs; ++x) {
        if (x >= patch.width) break;
        const size_t pixel = first + y * image_width + x;
        Vector value = pixels[x] + bias;
        if (epilogue.residual.data != nullptr) {
          value += load(epilogue.residual.data + pixel * epilogue.residual.pitch + column + channel, lanes);
        }
        store(out.data + pixel * out.pitch + channel, clamp(value, limits.low, limits.high), lanes);
      }
    }
  });
  for (size_t y = 0; limits.needs_second_pass && y < patch.height; ++y) {
    float* line = out.data + (first + y * image_width) * out.pitch;
    unary(epilogue.activation, {patch.width, columns}, {line, out.pitch}, {line, out.pitch});
  }
}

void sum_directly(const Winograd& job, const Patch& patch) {
  const size_t taps = job.height.taps * job.width.taps;
  const float* table[kMostTaps * kMostOutputs];
  for (size_t y = 0; y < patch.height; ++y) {
    for (size_t index = 0; index < taps * patch.width; ++index) {
      const size_t tap = index / patch.width;
      table[index] =
          input_pixel(job, patch, y + tap / job.width.taps, index % patch.width + tap % job.width.taps);
    }
    const size_t pixel = output_pixel(job, patch, y);
    Epilogue epilogue = job.epilogue;
    if (epilogue.residual.data != nullptr) epilogue.residual.data += pixel * epilogue.residual.pitch;
    gemm({.extent = {patch.width, job.columns},
          .depth = job.inputs,
          .taps = taps,
          .row_table = table,
          .panels = job.panels,
          .panel_pitch = taps * job.inputs * kPanelWidth,
          .epilogue = epilogue,
          .out = {job.out.data + pixel * job.out.pitch, job.out.pitch}});
  }
}

// What differs between the windows.
struct Form {
  size_t height;
  size_t width;
  decltype(&transform_input_tile<1>) transform_input;
  decltype(&transform_output_tile<1, 2>) transform_output;
};

template <size_t Height, size_t Width>
constexpr Form kForm{Winograd::outputs(Height), Winograd::outputs(Width),
                     transform_input_tile<Winograd::points(Height)>,
                     transform_output_tile<Winograd::points(Height), Winograd::outputs(Width)>};

const Form& form_of(const Winograd& job) {
  if (job.height.taps == 1) return job.width.taps == 3 ? kForm<1, 3> : kForm<1, 5>;
  return job.width.taps == 3 ? kForm<3, 3> : kForm<5, 5>;
}

}  // namespace

void winograd(const Winograd& job) {
  [[maybe_unused]] const DenormalsAsZero mode;
  const Form& form = form_of(job);
  const WinogradLayout layout = winograd_layout(job);
  float* faults = job.scratch + layout.faults;
  const Patches first(job, form.height, form.width);

  Patches inputs = first;
  for (size_t tile = 0; tile < job.tiles; ++tile) {
    const Patch patch = inputs.take();
    faults[tile] = form.transform_input(job, patch, layout, job.scratch + layout.input_of(tile)) ? 0 : 1;
    if (faults[tile] != 0) sum_directly(job, patch);
  }
  for (size_t column = 0; column < job.columns; column += kTileColumns) {
    const size_t columns = smaller(kTileColumns, job.columns - column);
    multiply_points(job, layout, column, columns);
    Patches outputs = first;
    for (size_t tile = 0; tile < job.tiles; ++tile) {
      const Patch patch = outputs.take();
      const Source sums{job.scratch + layout.sums + tile * kTileColumns, layout.sum_point};
      if (faults[tile] == 0) form.transform_output(job, patch, sums, column, columns);
    }
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
