#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace onnxplan {

// Plans and the C API hold these numbers, which are also ONNX's. A bool is one byte, and true unless it is 0.
enum class ElementType : uint8_t {
  kF32 = 1,
  kU8 = 2,
  kI8 = 3,
  kU16 = 4,
  kI16 = 5,
  kI32 = 6,
  kI64 = 7,
  kBool = 9,
  kF16 = 10,
  kF64 = 11,
  kU32 = 12,
  kU64 = 13,
  kBf16 = 16,
};

bool is_element_type(int64_t number);
size_t size_of(ElementType type);
bool is_float(ElementType type);
bool is_integer(ElementType type);  // Not bool.
bool is_unsigned(ElementType type);
std::string_view to_string(ElementType type);  // "f32", "i64", "bool".

// Converts as ONNX's Cast does. Integers wrap; floats round to nearest even, and truncate and saturate into
// integers, with NaN as 0.
void convert(ElementType from, const void* source, ElementType to, void* destination, size_t count);

template <class T>
constexpr ElementType element_type_of() {
  using enum ElementType;
  if constexpr (std::is_same_v<T, bool>) {
    return kBool;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? kF32 : kF64;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? kI8 : sizeof(T) == 2 ? kI16 : sizeof(T) == 4 ? kI32 : kI64;
  } else {
    return sizeof(T) == 1 ? kU8 : sizeof(T) == 2 ? kU16 : sizeof(T) == 4 ? kU32 : kU64;
  }
}

}  // namespace onnxplan
