#include "runtime/tensor/element_type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "runtime/tensor/narrow_floats.h"

namespace onnxplan {
namespace {

using enum ElementType;

struct Description {
  enum class Family : uint8_t { kNone, kFloat, kSigned, kUnsigned, kTruth };
  std::string_view name;
  uint8_t bytes = 0;
  Family family = Family::kNone;
};

constexpr auto kDescriptions = [] {
  using enum Description::Family;
  std::array<Description, static_cast<size_t>(kBf16) + 1> table{};
  const auto set = [&](ElementType type, const Description& description) {
    table[static_cast<size_t>(type)] = description;
  };
  set(kF16, {"f16", 2, kFloat});
  set(kBf16, {"bf16", 2, kFloat});
  set(kF32, {"f32", 4, kFloat});
  set(kF64, {"f64", 8, kFloat});
  set(kI8, {"i8", 1, kSigned});
  set(kI16, {"i16", 2, kSigned});
  set(kI32, {"i32", 4, kSigned});
  set(kI64, {"i64", 8, kSigned});
  set(kU8, {"u8", 1, kUnsigned});
  set(kU16, {"u16", 2, kUnsigned});
  set(kU32, {"u32", 4, kUnsigned});
  set(kU64, {"u64", 8, kUnsigned});
  set(kBool, {"bool", 1, kTruth});
  return table;
}();

const Description& description(ElementType type) { return kDescriptions[static_cast<size_t>(type)]; }

// Any byte but 0 is true, which C++'s bool does not allow.
struct Truth {
  uint8_t byte;
  explicit Truth(double number) : byte(number != 0 ? 1 : 0) {}
  explicit operator float() const { return byte != 0 ? 1 : 0; }
};

// Calls visit with a null pointer to the C++ type that holds `type`.
void with_storage(ElementType type, auto visit) {
  switch (type) {
    case kF16: return visit(static_cast<Float16*>(nullptr));
    case kBf16: return visit(static_cast<BFloat16*>(nullptr));
    case kF32: return visit(static_cast<float*>(nullptr));
    case kF64: return visit(static_cast<double*>(nullptr));
    case kI8: return visit(static_cast<int8_t*>(nullptr));
    case kI16: return visit(static_cast<int16_t*>(nullptr));
    case kI32: return visit(static_cast<int32_t*>(nullptr));
    case kI64: return visit(static_cast<int64_t*>(nullptr));
    case kU8: return visit(static_cast<uint8_t*>(nullptr));
    case kU16: return visit(static_cast<uint16_t*>(nullptr));
    case kU32: return visit(static_cast<uint32_t*>(nullptr));
    case kU64: return visit(static_cast<uint64_t*>(nullptr));
    case kBool: return visit(static_cast<Truth*>(nullptr));
  }
}

template <class To, class From>
To cast(From value) {
  if constexpr (std::is_class_v<From>) {
    return cast<To>(static_cast<float>(value));
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<double>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Range = std::numeric_limits<To>;
    if (value >= static_cast<From>(Range::max())) return Range::max();
    if (value <= static_cast<From>(Range::min())) return Range::min();
    return std::isnan(value) ? To{0} : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void cast_all(const void* source, void* destination, size_t count) {
  const auto* from = static_cast<const From*>(source);
  auto* to = static_cast<To*>(destination);
  for (size_t index = 0; index < count; ++index) to[index] = cast<To>(from[index]);
}

// Every type converts to and from these directly, and to the rest through one of them.
template <class T>
constexpr bool kIsHub = std::is_floating_point_v<T> || std::is_same_v<T, int64_t>;

void convert_through_hub(ElementType from, const void* source, ElementType to, void* destination,
                         size_t count) {
  constexpr size_t kBlock = 256;
  alignas(double) std::array<std::byte, kBlock * sizeof(double)> block;
  const ElementType hub = is_float(from) || is_float(to) ? kF64 : kI64;
  for (size_t first = 0; first < count; first += kBlock) {
    const size_t length = std::min(kBlock, count - first);
    convert(from, static_cast<const std::byte*>(source) + first * size_of(from), hub, block.data(), length);
    convert(hub, block.data(), to, static_cast<std::byte*>(destination) + first * size_of(to), length);
  }
}

}  // namespace

bool is_element_type(int64_t number) {
  return number >= 0 && number < std::ssize(kDescriptions) &&
         kDescriptions[static_cast<size_t>(number)].bytes != 0;
}

size_t size_of(ElementType type) { return description(type).bytes; }
bool is_float(ElementType type) { return description(type).family == Description::Family::kFloat; }
bool is_unsigned(ElementType type) { return description(type).family == Description::Family::kUnsigned; }
bool is_integer(ElementType type) {
  return is_unsigned(type) || description(type).family == Description::Family::kSigned;
}
std::string_view to_string(ElementType type) { return description(type).name; }

void convert(ElementType from, const void* source, ElementType to, void* destination, size_t count) {
  if (count == 0) return;
  if (from == to && from != kBool) {
    std::memmove(destination, source, count * size_of(from));
    return;
  }
  with_storage(from, [&]<class From>(From*) {
    with_storage(to, [&]<class To>(To*) {
      if constexpr (kIsHub<From> || kIsHub<To>) {
        cast_all<From, To>(source, destination, count);
      } else {
        convert_through_hub(from, source, to, destination, count);
      }
    });
  });
}

}  // namespace onnxplan
