#include "kernels/typed/loops.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

namespace onnxplan::kernels {
namespace {

// The compiler vectorizes a loop of a fixed length over local arrays.
constexpr size_t kGroup = 16;

// An input, a group at a time.
template <class T>
class Stream {
 public:
  explicit Stream(const LoopInput& input) : next_(static_cast<const T*>(input.data)) {
    if (input.advances) return;
    std::fill_n(repeated_, kGroup, *next_);
    next_ = repeated_;
    step_ = 0;
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  T operator[](size_t lane) const { return next_[lane]; }
  void advance() { next_ += step_; }

 private:
  const T* next_;
  size_t step_ = kGroup;
  T repeated_[kGroup];
};

template <class Out, class... In>
[[gnu::always_inline]] inline void map(size_t count, void* out, auto function, Stream<In>&&... inputs) {
  auto* to = static_cast<Out*>(out);
  for (; count >= kGroup; count -= kGroup, to += kGroup, (inputs.advance(), ...)) {
    Out results[kGroup];
    for (size_t lane = 0; lane < kGroup; ++lane) results[lane] = static_cast<Out>(function(inputs[lane]...));
    std::memcpy(to, results, sizeof results);
  }
  for (size_t lane = 0; lane < count; ++lane) to[lane] = static_cast<Out>(function(inputs[lane]...));
}

template <class Out, class In, class Function>
Loop of_one(Function /*function*/) {
  return [](size_t count, const LoopInput* in, void* out) {
    map<Out>(count, out, Function{}, Stream<In>(in[0]));
  };
}

template <class Out, class In, class Function>
Loop of_two(Function /*function*/) {
  return [](size_t count, const LoopInput* in, void* out) {
    map<Out>(count, out, Function{}, Stream<In>(in[0]), Stream<In>(in[1]));
  };
}

using Mask = uint8_t;  // Any byte but 0 is true.
using enum BinaryFunction;

template <class T>
Loop comparison(BinaryFunction function) {
  switch (function) {
    case kEqual: return of_two<Mask, T>([](T a, T b) { return a == b; });
    case kLess: return of_two<Mask, T>([](T a, T b) { return a < b; });
    case kLessOrEqual: return of_two<Mask, T>([](T a, T b) { return a <= b; });
    case kGreater: return of_two<Mask, T>([](T a, T b) { return a > b; });
    case kGreaterOrEqual: return of_two<Mask, T>([](T a, T b) { return a >= b; });
    default: return nullptr;
  }
}

template <class T>
Loop integer_function(BinaryFunction function) {
  using Bits = std::make_unsigned_t<T>;  // Wraps.
  switch (function) {
    case kAdd: return of_two<Bits, Bits>([](Bits a, Bits b) { return a + b; });
    case kSub: return of_two<Bits, Bits>([](Bits a, Bits b) { return a - b; });
    case kMul: return of_two<Bits, Bits>([](Bits a, Bits b) { return a * b; });
    case kMin: return of_two<T, T>([](T a, T b) { return a < b ? a : b; });
    case kMax: return of_two<T, T>([](T a, T b) { return a > b ? a : b; });
    default: return comparison<T>(function);
  }
}

Loop logic(BinaryFunction function) {
  switch (function) {
    case kAnd: return of_two<Mask, Mask>([](Mask a, Mask b) { return (a != 0) & (b != 0); });
    case kOr: return of_two<Mask, Mask>([](Mask a, Mask b) { return (a | b) != 0; });
    case kXor: return of_two<Mask, Mask>([](Mask a, Mask b) { return (a != 0) != (b != 0); });
    default: return nullptr;
  }
}

// For the casts in which nothing saturates.
template <class From>
Loop cast_from(LoopType to, auto value_of) {
  switch (to) {
    case LoopType::kI32: return of_one<int32_t, From>(value_of);
    case LoopType::kI64: return of_one<int64_t, From>(value_of);
    case LoopType::kF32: return of_one<float, From>(value_of);
    default: return nullptr;
  }
}

template <class T>
Loop cast_number(LoopType to) {
  if (to == LoopType::kBool) return of_one<Mask, T>([](T x) { return x != 0; });
  if constexpr (std::is_integral_v<T>) return cast_from<T>(to, [](T x) { return x; });
  return nullptr;
}

// A branch would keep a loop from being vectorized.
template <class Bits>
Bits choose(bool holds, Bits a, Bits b) {
  return static_cast<Bits>(b ^ ((a ^ b) & (0 - static_cast<Bits>(holds))));
}

constexpr uint32_t kRebias = (127 - 15) << 23;  // Between the exponents of a float and a half.

[[gnu::always_inline]] inline uint32_t widen_half(uint16_t half) {
  const uint32_t size = half & 0x7fffU;
  const uint32_t shifted = size << 13;
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(size)) * 0x1p-24F);
  const uint32_t finite = choose(size < 0x400, subnormal, shifted + kRebias);
  return (half & 0x8000U) << 16 | choose(size < 0x7c00, finite, shifted | 0x7f800000);
}

// Rounds to the nearest, and ties to even.
[[gnu::always_inline]] inline uint32_t narrow_float(uint32_t bits) {
  const uint32_t size = bits & 0x7fffffff;
  const uint32_t normal = (size - kRebias + 0xfff + (size >> 13 & 1)) >> 13;
  // Beside 0.5, a float's last place is a subnormal half's.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7ff;
  const uint32_t finite = choose(size < std::bit_cast<uint32_t>(0x1p-14F), subnormal, normal);
  const auto beyond = choose<uint32_t>(size > 0x7f800000, 0x7e00, 0x7c00);
  return (bits >> 16 & 0x8000) | choose(size < std::bit_cast<uint32_t>(0x1p16F), finite, beyond);
}

template <class Bits>
void where(size_t count, const LoopInput* in, void* out) {
  const auto pick = [](Mask holds, Bits a, Bits b) { return choose(holds != 0, a, b); };
  map<Bits>(count, out, pick, Stream<Mask>(in[0]), Stream<Bits>(in[1]), Stream<Bits>(in[2]));
}

}  // namespace

Loop binary_loop(BinaryFunction function, LoopType type) {
  switch (type) {
    case LoopType::kBool: return logic(function);
    case LoopType::kI32: return integer_function<int32_t>(function);
    case LoopType::kI64: return integer_function<int64_t>(function);
    case LoopType::kF32: return comparison<float>(function);
    default: return nullptr;
  }
}

Loop cast_loop(LoopType from, LoopType to) {
  switch (from) {
    // GCC vectorizes this carry, but not the conversion of a comparison's result.
    case LoopType::kBool:
      // As bits, since GCC does not vectorize the conversion.
      if (to == LoopType::kF32)
        return of_one<uint32_t, Mask>(
            [](Mask x) { return choose(x != 0, std::bit_cast<uint32_t>(1.0F), 0U); });
      return cast_from<Mask>(to, [](Mask x) { return (x + 255) >> 8; });
    case LoopType::kU8: return cast_number<uint8_t>(to);
    case LoopType::kI32: return cast_number<int32_t>(to);
    case LoopType::kI64: return cast_number<int64_t>(to);
    case LoopType::kF16:
      return to == LoopType::kF32 ? of_one<uint32_t, uint16_t>([](uint16_t x) { return widen_half(x); })
                                  : nullptr;
    default:
      return to == LoopType::kF16 ? of_one<uint16_t, uint32_t>([](uint32_t x) { return narrow_float(x); })
                                  : cast_number<float>(to);
  }
}

Loop not_loop() {
  return of_one<Mask, Mask>([](Mask x) { return x == 0; });
}

Loop where_loop(size_t element_bytes) {
  switch (element_bytes) {
    case 1: return where<uint8_t>;
    case 2: return where<uint16_t>;
    case 4: return where<uint32_t>;
    default: return where<uint64_t>;
  }
}

}  // namespace onnxplan::kernels
