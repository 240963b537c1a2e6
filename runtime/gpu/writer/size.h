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
// Equal, and fixed in the same places.
bool is_alike(const Sizes& a, const Sizes& b);
// It is the same in every run of its segment, and lies outside the arena.
inline bool is_unchanging(const PreparedValue& value) {
  return value.is_constant() || value.known != nullptr;
}

// These need the value's place.
Size pitch_of(const PreparedValue& value);
Sizes strides_of(const PreparedValue& value);
// The strides that read it as if it were broadcast to that rank.
Sizes broadcast_strides_of(const PreparedValue& value, size_t rank);
// The longest run of elements, a power of two up to 16 bytes, of which every row is an aligned whole number.
int64_t alignment_of(const PreparedValue& value);
int64_t alignment_of(const Size& size);  // The same for a number, up to 16.
inline bool is_in_quads(const PreparedValue& value) { return alignment_of(value) >= 4; }
// From its first byte to its last, with the gaps of a pitch.
size_t spanned_bytes(const PreparedValue& value);

}  // namespace onnxplan::gpu
