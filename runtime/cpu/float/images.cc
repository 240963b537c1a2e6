#include "runtime/cpu/float/images.h"

#include "runtime/ops/movement/transpose.h"

namespace onnxplan::cpu {
namespace {

size_t batch_of(const PreparedValue& value) { return static_cast<size_t>(value.extents[0]); }

// One channels-first image.
Extent planes_of(const PreparedValue& value) {
  const auto channels = static_cast<size_t>(value.extents[1]);
  return {channels, value.size() / batch_of(value) / channels};
}

}  // namespace

std::optional<kernels::Window> window_for(const ops::WindowGeometry& geometry) {
  if (geometry.size() > 3) return std::nullopt;
  kernels::Window window;
  kernels::WindowAxis* axes[] = {&window.depth, &window.height, &window.width};
  for (size_t index = 0; index < geometry.size(); ++index) {
    const ops::WindowAxis& axis = geometry[index];
    *axes[3 - geometry.size() + index] = {
        static_cast<size_t>(axis.input),    static_cast<size_t>(axis.output),
        static_cast<size_t>(axis.kernel),   static_cast<size_t>(axis.stride),
        static_cast<size_t>(axis.dilation), static_cast<size_t>(axis.pad_before)};
  }
  return window;
}

bool moves_channels_last(const PreparedStep& step) {
  const auto* transpose = step.op<ops::Transpose>();
  if (transpose == nullptr || step.input(0)->rank() < 3) return false;
  PerAxis<int64_t> wanted{0};
  for (size_t axis = 2; axis < step.input(0)->rank(); ++axis) wanted.push_back(static_cast<int64_t>(axis));
  wanted.push_back(1);
  return transpose->permutation(wanted.size()) == wanted;
}

// Large weights are read once for each table, so tables are long. Both limits hold whole tiles of any height.
size_t table_pixels(const kernels::Window& window) { return kernels::tap_count(window) <= 128 ? 240 : 24; }

Source ImageAccess::read(const PreparedValue* value) const {
  if (is_direct_ || value == nullptr) return source_of(value);
  const Destination copy = write(value);
  transpose(batch_of(*value), planes_of(*value), value->data<float>(), copy.data);
  return {copy.data, copy.pitch};
}

Destination ImageAccess::write(const PreparedValue* value) const {
  if (is_direct_) return destination_of(value);
  return {scratch_.take<float>(value->size()).data(), planes_of(*value).rows};
}

void ImageAccess::finish(Destination written, const PreparedValue* value) const {
  if (is_direct_) return;
  const Extent planes = planes_of(*value);
  transpose(batch_of(*value), {planes.columns, planes.rows}, written.data, value->data<float>());
}

void ImageAccess::transpose(size_t images, Extent extent, const float* in, float* out) const {
  const Grid grid =
      element_grid(images, extent, extent.rows > extent.columns ? Whole::kRows : Whole::kColumns);
  for_each_block(machine_.pool, grid, kElementCost, [&](const Block& block) {
    const size_t image = block.matrix * extent.rows * extent.columns;
    machine_.kernels.transpose(
        block.extent(), from(Source{in + image, extent.columns}, block),
        from(Destination{out + image, extent.rows}, block.columns.first, block.rows.first));
  });
}

}  // namespace onnxplan::cpu
