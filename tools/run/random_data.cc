#include "tools/run/random_data.h"

namespace onnxplan::tools {
namespace {

// Large enough for a deep stack of strides, and a likely length of text.
constexpr int64_t kStandInSize = 128;

// Floats lie in [0, 1) and bytes take any value, as pixels do. Wider integers are 0 or 1, which is valid as a
// token, an index and a mask.
void fill_randomly(const Array& array, std::mt19937& random) {
  const bool is_byte = is_integer(array.element) && size_of(array.element) == 1;
  for (size_t index = 0, count = array.size(); index < count; ++index) {
    const auto bits = static_cast<uint32_t>(random());
    if (is_float(array.element)) {
      array.set(index, static_cast<float>(bits >> 8) * 0x1p-24F);
    } else {
      array.set(index, bits & (is_byte ? 0xFF : 1));
    }
  }
}

}  // namespace

Array random_array(const Port& input, const Limits& limits, std::mt19937& random) {
  require(input.type.shape.has_value(), "input '{}' may have any rank: give it with -i or --shape",
          input.name);
  Extents extents;
  for (const Dim dim : *input.type.shape)
    extents.push_back(dim.number_or(extents.empty() ? 1 : kStandInSize));
  if (byte_size(input.type.element, extents) > limits.tensor_bytes) {
    fail(Fault::kLimit, "input '{}' of shape {} is past the limit of {} for a tensor", input.name, extents,
         byte_count(limits.tensor_bytes));
  }
  Array array(input.type.element, extents);
  fill_randomly(array, random);
  return array;
}

}  // namespace onnxplan::tools
