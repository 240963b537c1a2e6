#pragma once

#include "runtime/exec/prepared_step.h"

namespace onnxplan::gpu {

// A number in a kernel. One that the plan fixes is written into the source, and any other is an argument.
// Whatever shapes the source must look at `typical`, never `value`, so that new sizes build nothing.
struct Size {
  int64_t value = 0;
  int64_t typical = 0;
  bool is_fixed = true;

  Size(int64_t fixed = 0) : value(fixed), typical(fixed) {}  // NOLINT(google-explicit-constructor)
  static Size varying(int64_t value, int64_t typical = 1);

  bool is(int64_t number) const { return is_fixed && value == number; }
  bool is_multiple_of(int64_t number) const { return is_fixed && value % number == 0; }
  // Another number that is fixed if this one is.
  Size implies(int64_t number) const { return is_fixed ? Size(number) : varying(number, typical); }
};

Size operator*(const Size& a, const Size& b);
Size operator+(const Size& a, const Size& b);
Size divide_up(const Size& size, int64_t divisor);

using Sizes = PerAxis<Size>;

Sizes sizes_of(const PreparedValue& value);
Size product_of(const Sizes& sizes);

// These need the value's place.
Size pitch_of(const PreparedValue& value);
Sizes strides_of(const PreparedValue& value);
// The strides that read it as if it were broadcast to that rank.
Sizes broadcast_strides_of(const PreparedValue& value, size_t rank);
// Whether every row is a whole number of aligned float4s.
bool is_in_quads(const PreparedValue& value);

}  // namespace onnxplan::gpu
