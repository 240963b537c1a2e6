#include "runtime/gpu/writer/size.h"

#include <algorithm>
#include <numeric>

namespace onnxplan::gpu {
namespace {

// A dynamic first axis is taken for a batch of one, and any other for a sequence or a side of this length.
constexpr int64_t kTypicalLength = 128;
constexpr int64_t kMostTypical = int64_t{1} << 30;

}  // namespace

Size Size::varying(int64_t value, int64_t typical) {
  Size size(value);
  size.typical = std::min(typical, kMostTypical);
  size.is_fixed = false;
  return size;
}

Size operator*(const Size& a, const Size& b) {
  if (a.is(0) || b.is(0)) return 0;
  return a.is_fixed && b.is_fixed ? a.value * b.value
                                  : Size::varying(a.value * b.value, a.typical * b.typical);
}

Size operator+(const Size& a, const Size& b) {
  return a.is_fixed && b.is_fixed ? a.value + b.value
                                  : Size::varying(a.value + b.value, a.typical + b.typical);
}

Size divide_up(const Size& size, int64_t divisor) {
  const auto divide = [&](int64_t number) { return (number + divisor - 1) / divisor; };
  return size.is_fixed ? divide(size.value) : Size::varying(divide(size.value), divide(size.typical));
}

Sizes sizes_of(const PreparedValue& value) {
  const TensorType& declared = value.source->type;
  Sizes sizes;
  for (size_t axis = 0; axis < value.rank(); ++axis) {
    const int64_t extent = value.extents[axis];
    const bool is_fixed = declared.has_rank(value.rank()) && declared.dims()[axis] == extent;
    sizes.push_back(is_fixed ? extent : Size::varying(extent, axis == 0 ? 1 : kTypicalLength));
  }
  return sizes;
}

Size product_of(const Sizes& sizes) {
  Size product = 1;
  for (const Size& size : sizes) product = product * size;
  return product;
}

bool is_alike(const Sizes& a, const Sizes& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Size& x, const Size& y) {
    return x.value == y.value && x.is_fixed == y.is_fixed;
  });
}

Size pitch_of(const PreparedValue& value) {
  if (value.rank() == 0) return 1;
  if (value.is_dense()) return sizes_of(value).back();
  return value.source->type.is_static() ? value.pitch : Size::varying(value.pitch);
}

Sizes strides_of(const PreparedValue& value) {
  const Sizes sizes = sizes_of(value);
  Sizes strides(sizes.size(), 1);
  for (size_t axis = sizes.size(); axis-- > 1;)
    strides[axis - 1] = axis + 1 == sizes.size() ? pitch_of(value) : strides[axis] * sizes[axis];
  return strides;
}

Sizes broadcast_strides_of(const PreparedValue& value, size_t rank) {
  const Sizes sizes = sizes_of(value);
  const Sizes own = strides_of(value);
  Sizes strides(rank - sizes.size(), 0);
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    strides.push_back(own[axis] * sizes[axis].implies(sizes[axis].value == 1 ? 0 : 1));
  return strides;
}

int64_t alignment_of(const Size& size) { return size.is_fixed ? std::gcd(size.value, 16) : 1; }

int64_t alignment_of(const PreparedValue& value) {
  if (value.rank() == 0) return 1;
  const size_t bytes = size_of(value.element);
  const auto placed = static_cast<int64_t>(std::gcd(value.offset, size_t{16}) / bytes);
  return std::min(alignment_of(sizes_of(value).back()), std::gcd(value.pitch, placed));
}

size_t spanned_bytes(const PreparedValue& value) {
  if (value.size() == 0) return 0;
  const int64_t rows = element_count(value.extents) / value.row_length();
  return static_cast<size_t>((rows - 1) * value.pitch + value.row_length()) * size_of(value.element);
}

}  // namespace onnxplan::gpu
