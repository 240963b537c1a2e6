#include "kernels/panels.h"

#include <algorithm>
#include <cstring>

namespace onnxplan::kernels {
namespace {

// Calls visit(plain index, packed index) for every weight, in packed order.
void for_each_weight(const PanelShape& shape, auto visit) {
  const size_t column_stride = shape.inputs * shape.taps;
  size_t packed = 0;
  for (size_t group = 0; group < shape.groups; ++group) {
    for (size_t first = 0; first < shape.columns; first += kPanelWidth) {
      const size_t width = std::min(kPanelWidth, shape.columns - first);
      const size_t panel = (group * shape.columns + first) * column_stride;
      for (size_t tap = 0; tap < shape.taps; ++tap) {
        for (size_t input = 0; input < shape.inputs; ++input, packed += kPanelWidth) {
          const size_t plain = panel + input * shape.taps + tap;
          for (size_t column = 0; column < width; ++column) {
            visit(plain + column * column_stride, packed + column);
          }
        }
      }
    }
  }
}

template <bool Packing>
void move_weights(const PanelShape& shape, size_t element_bytes, const void* from, void* to) {
  const auto move = [&](size_t bytes) __attribute__((always_inline)) {
    for_each_weight(shape, [=](size_t plain, size_t packed) {
      std::memcpy(static_cast<char*>(to) + (Packing ? packed : plain) * bytes,
                  static_cast<const char*>(from) + (Packing ? plain : packed) * bytes, bytes);
    });
  };
  // A constant size turns the copy into one load and one store.
  element_bytes == sizeof(float) ? move(sizeof(float)) : move(element_bytes);
}

}  // namespace

void pack_panels(const PanelShape& shape, size_t element_bytes, const void* plain, void* packed) {
  if (shape.elements() == 0) return;
  if (shape.columns % kPanelWidth != 0) std::memset(packed, 0, shape.elements() * element_bytes);
  move_weights<true>(shape, element_bytes, plain, packed);
}

void unpack_panels(const PanelShape& shape, size_t element_bytes, const void* packed, void* plain) {
  if (shape.elements() != 0) move_weights<false>(shape, element_bytes, packed, plain);
}

}  // namespace onnxplan::kernels
