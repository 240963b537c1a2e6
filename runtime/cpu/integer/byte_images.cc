#include "runtime/cpu/integer/byte_images.h"

namespace onnxplan::cpu {
namespace {

size_t channels_of(const PreparedValue& value) { return static_cast<size_t>(value.extents[1]); }
size_t pixels_of(const PreparedValue& value) {
  return value.size() / static_cast<size_t>(value.extents[0]) / channels_of(value);
}

}  // namespace

ByteSource ByteImageAccess::read(const PreparedValue& value) const {
  if (is_direct_) return byte_input_of(value).rows;
  const ByteDestination copy = write(value);
  transpose(value, {channels_of(value), pixels_of(value)}, value.data<uint8_t>(), copy.data);
  return {copy.data, copy.pitch};
}

ByteDestination ByteImageAccess::write(const PreparedValue& value) const {
  if (is_direct_) return byte_destination_of(value);
  return {scratch_.take<uint8_t>(value.bytes()).data(), channels_of(value) * size_of(value.element)};
}

void ByteImageAccess::finish(ByteDestination written, const PreparedValue& value) const {
  if (is_direct_) return;
  if (is_byte(value.element)) {
    return transpose(value, {pixels_of(value), channels_of(value)}, written.data, value.data<uint8_t>());
  }
  const FloatMachine machine(cpu_);
  ImageAccess(machine, ops::Layout::kChannelsFirst, scratch_)
      .finish({reinterpret_cast<float*>(written.data), channels_of(value)}, &value);
}

void ByteImageAccess::transpose(const PreparedValue& value, Extent extent, const uint8_t* in,
                                uint8_t* out) const {
  const IntegerMachine machine(cpu_);
  const Grid grid = element_grid(static_cast<size_t>(value.extents[0]), extent,
                                 extent.rows > extent.columns ? Whole::kRows : Whole::kColumns);
  for_each_block(machine.pool, grid, kByteCost, [&](const Block& block) {
    const size_t image = block.matrix * extent.rows * extent.columns;
    machine.kernels.transpose(
        block.extent(), from(ByteSource{in + image, extent.columns}, block),
        from(ByteDestination{out + image, extent.rows}, block.columns.first, block.rows.first));
  });
}

}  // namespace onnxplan::cpu
