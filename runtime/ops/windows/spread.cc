#include "runtime/ops/windows/spread.h"

#include <algorithm>
#include <cstring>

#include "runtime/ops/indexing/indices.h"
#include "runtime/ops/movement/lists.h"
#include "runtime/ops/windows/image.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {

void Col2Im::attributes(Fields& field) { window.attributes(field); }

void Col2Im::infer(Operands in, Results out) const {
  const Shape image = listed_shape(in[1], "image_shape");
  const Shape block = listed_shape(in[2], "block_shape");
  require(!image.empty() && image.size() == block.size(), "image_shape has {} entries and block_shape {}",
          image.size(), block.size());
  window.check(image.size());
  require_rank(in[0], 3, "the input");
  Dim blocks = 1;
  for (size_t axis = 0; axis < image.size(); ++axis)
    blocks = blocks * window.positions(axis, image[axis], block[axis]);
  const Shape& x = in[0].dims();
  require(!differ(x[2], blocks), "the input has {} blocks, but the image takes {}", x[2], blocks);
  Shape shape{x[0], divide_exactly(x[1], element_count(block), "the input's second axis")};
  shape.append(image);
  out[0].shape = shape;
}

void Col2Im::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Extents image = ImageAxes(out[0].extents, Layout::kChannelsFirst).spatial;
  Extents block(image.size());
  in[2].read(0, std::span(block.data(), block.size()));
  const WindowGeometry axes = window.geometry(image, block);
  Extents positions;
  for (const WindowAxis& axis : axes) positions.push_back(axis.output);

  const std::span<double> plane = scratch.take<double>(element_count(image));
  const std::span<double> row = scratch.take<double>(in[0].extents[2]);
  size_t rows_read = 0;
  for (size_t first = 0; first < out[0].size(); first += plane.size()) {
    std::fill(plane.begin(), plane.end(), 0);
    for_each_index(row.empty() ? Extents{0} : block, [&](const Index& tap) {
      in[0].read(rows_read++ * row.size(), row);
      const double* next = row.data();
      for_each_index(positions, [&](const Index& position) {
        const double value = *next++;
        int64_t pixel = 0;
        for (size_t at = 0; at < axes.size(); ++at) {
          const int64_t coordinate =
              position[at] * axes[at].stride + tap[at] * axes[at].dilation - axes[at].pad_before;
          if (coordinate < 0 || coordinate >= image[at]) return;
          pixel = pixel * image[at] + coordinate;
        }
        plane[pixel] += value;
      });
    });
    out[0].write(first, plane);
  }
}

void MaxUnpool::attributes(Fields& field) {
  field.integers("kernel_shape", kernel);
  window.attributes(field);
}

void MaxUnpool::infer(Operands in, Results out) const {
  require_integer(in[1], "the indices");
  require(!kernel.empty(), "kernel_shape is missing");
  check_window_list("kernel_shape", kernel, kernel.size(), 1);
  window.check(kernel.size());
  require_rank(in[0], kernel.size() + 2, "the input");
  require(!differ(element_count(in[0].dims()), element_count(in[1].dims())),
          "the input is {}, but the indices are {}", in[0].type(), in[1].type());
  Shape shape = in[0].dims();
  if (in[2].present()) {
    shape = listed_shape(in[2], "output_shape");
    require(shape.size() == in[0].rank(), "output_shape has {} entries, expected {}", shape.size(),
            in[0].rank());
  } else {
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
      Dim& size = shape[2 + axis];
      size = (size - 1) * window.stride(axis) + window.reach(axis, kernel[axis]) - window.pad_before(axis) -
             window.pad_after(axis);
      require(!below(size, 0), "the pads exceed the output");
    }
  }
  out[0].shape = shape;
}

void MaxUnpool::run(Inputs in, Outputs out, Scratch& scratch) const {
  const std::span<const int64_t> places = checked_indices(in[1], element_count(out[0].extents), scratch);
  const size_t width = size_of(out[0].element);
  std::memset(out[0].mutable_address(), 0, out[0].bytes());
  for (size_t at = 0; at < places.size(); ++at)
    std::memcpy(out[0].mutable_address(places[at]), in[0].address(at), width);
}

}  // namespace onnxplan::ops
