#include "runtime/ops/quantization/dequantize_packed.h"

#include <algorithm>

#include "runtime/ops/quantization/blocks/formats.h"

namespace onnxplan::ops {

void DequantizePacked::attributes(Fields& field) {
  std::array<std::string_view, kBlockFormatCount> names;
  std::ranges::transform(block_formats(), names.begin(), &BlockFormat::name);
  field.word("format", format, names);
  field.integers("shape", shape);
  field.element("output_dtype", to);
}

void DequantizePacked::infer(Operands in, Results out) const {
  require_element(in[0], ElementType::kU8, "the packed bytes");
  require(is_float(to), "output_dtype is {}, expected a float", to);
  require(!shape.empty() && std::ranges::min(shape) >= 0, "the shape is [{}], expected one size or more",
          joined(shape));
  const BlockFormat& block = block_formats()[format];
  require(shape.back() % block.elements == 0, "the last size is {}, but {} has blocks of {}", shape.back(),
          block.name, block.elements);
  Shape sizes;
  for (const int64_t size : shape) sizes.push_back(size);
  out[0] = {to, sizes};
  require_rank(in[0], 1, "the packed bytes");
  const Dim needed = floor_divide(element_count(sizes), block.elements) * block.bytes;
  require(!differ(in[0].dims()[0], needed), "{} in {} takes {} bytes, and the input has {}", sizes,
          block.name, needed, in[0].dims()[0]);
}

void DequantizePacked::run(Inputs in, Outputs out, Scratch& scratch) const {
  const BlockFormat& block = block_formats()[format];
  const std::span<const uint8_t> bytes = in[0].view<uint8_t>();
  const std::span<float> values = scratch.take<float>(block.elements);
  for (size_t index = 0; index < bytes.size() / block.bytes; ++index) {
    for (int at = 0; at < block.elements; ++at) values[at] = block.decode({&bytes[index * block.bytes]}, at);
    out[0].write(index * values.size(), values);
  }
}

}  // namespace onnxplan::ops
