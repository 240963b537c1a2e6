#include <cmath>

#include "runtime/ops/elementwise/blocks.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::ops {
namespace {

using enum BinaryFunction;

// In the enumerators' order.
constexpr std::string_view kNames[] = {
    "Add", "Sub",  "Mul",   "Div",        "Pow",       "Min",         "Max",       "PRelu",
    "Mod", "Fmod", "Atan2", "Equal",      "Less",      "LessOrEqual", "Greater",   "GreaterOrEqual",
    "And", "Or",   "Xor",   "BitwiseAnd", "BitwiseOr", "BitwiseXor",  "ShiftLeft", "ShiftRight"};
static_assert(std::size(kNames) == static_cast<size_t>(kShiftRight) + 1);

bool accepts(BinaryFunction function, ElementType element) {
  if (function == kEqual) return true;
  if (function == kAtan2) return is_float(element);
  if (function == kAnd || function == kOr || function == kXor) return element == ElementType::kBool;
  if (function >= kBitwiseAnd) return is_integer(element);
  return element != ElementType::kBool;
}

// A block of each side. The result replaces the left one.
template <class T>
struct Pairs {
  T left[kBlock];
  T right[kBlock];
  size_t count = 0;

  void combine(auto&& function) {
    for (size_t at = 0; at < count; ++at) left[at] = static_cast<T>(function(left[at], right[at]));
  }
};

template <class T>
T with_divisors_sign(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

void compute(BinaryFunction function, Pairs<double>& pairs) {
  switch (function) {
    case kAdd: return pairs.combine([](double a, double b) { return a + b; });
    case kSub: return pairs.combine([](double a, double b) { return a - b; });
    case kMul: return pairs.combine([](double a, double b) { return a * b; });
    case kDiv: return pairs.combine([](double a, double b) { return a / b; });
    case kPow: return pairs.combine([](double a, double b) { return b == 2 ? a * a : std::pow(a, b); });
    case kMin: return pairs.combine([](double a, double b) { return a < b || std::isnan(a) ? a : b; });
    case kMax: return pairs.combine([](double a, double b) { return a > b || std::isnan(a) ? a : b; });
    case kPRelu: return pairs.combine([](double a, double b) { return a < 0 ? a * b : a; });
    case kMod:
      return pairs.combine(
          [](double a, double b) { return std::copysign(with_divisors_sign(std::fmod(a, b), b), b); });
    case kAtan2:
      return pairs.combine([](double a, double b) { return a == 0 && b == 0 ? 0 : std::atan2(a, b); });
    default: return pairs.combine([](double a, double b) { return std::fmod(a, b); });
  }
}

// Division by zero gives 0, and the lowest number over -1 wraps.
template <class T>
T quotient(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(0 - static_cast<uint64_t>(a));
  return b == 0 ? 0 : a / b;
}

template <class T>
T leftover(T a, T b) {
  return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : a % b;
}

template <class T>
uint64_t power(T base, T exponent) {
  // The reciprocal, truncated.
  if (exponent < 0 && base != 1 && base != static_cast<T>(-1)) return 0;
  uint64_t result = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, square *= square) {
    if ((bits & 1) != 0) result *= square;
  }
  return result;
}

// Whatever may overflow is done unsigned, where it wraps.
template <class T>
void compute(BinaryFunction function, Pairs<T>& pairs) {
  using Bits = uint64_t;
  switch (function) {
    case kAdd: return pairs.combine([](Bits a, Bits b) { return a + b; });
    case kSub: return pairs.combine([](Bits a, Bits b) { return a - b; });
    case kMul: return pairs.combine([](Bits a, Bits b) { return a * b; });
    case kDiv: return pairs.combine(quotient<T>);
    case kPow: return pairs.combine(power<T>);
    case kMin: return pairs.combine([](T a, T b) { return std::min(a, b); });
    case kMax: return pairs.combine([](T a, T b) { return std::max(a, b); });
    case kPRelu: return pairs.combine([](T a, Bits b) { return static_cast<Bits>(a) * (a < 0 ? b : 1); });
    case kMod: return pairs.combine([](T a, T b) { return with_divisors_sign(leftover(a, b), b); });
    case kFmod: return pairs.combine(leftover<T>);
    case kAnd:
    case kBitwiseAnd: return pairs.combine([](Bits a, Bits b) { return a & b; });
    case kOr:
    case kBitwiseOr: return pairs.combine([](Bits a, Bits b) { return a | b; });
    case kShiftLeft: return pairs.combine([](Bits a, Bits b) { return b < 64 ? a << b : 0; });
    case kShiftRight: return pairs.combine([](T a, Bits b) { return b < 64 ? a >> b : a >> 63 >> 1; });
    default: return pairs.combine([](Bits a, Bits b) { return a ^ b; });
  }
}

template <class T>
void compare(BinaryFunction function, Pairs<T>& pairs) {
  switch (function) {
    case kEqual: return pairs.combine([](T a, T b) { return a == b; });
    case kLess: return pairs.combine([](T a, T b) { return a < b; });
    case kLessOrEqual: return pairs.combine([](T a, T b) { return a <= b; });
    case kGreater: return pairs.combine([](T a, T b) { return a > b; });
    default: return pairs.combine([](T a, T b) { return a >= b; });
  }
}

template <class T>
void run_as(const Binary& op, const Tensor& a, const Tensor& b, const MutableTensor& y) {
  const BroadcastWalk walk(y.extents, {&a.extents, &b.extents});
  Pairs<T> pairs;
  walk.for_each_run(0, y.size(), kBlock, [&](const BroadcastWalk::Run& run) {
    pairs.count = run.count;
    walk.read(run, 0, a, pairs.left);
    walk.read(run, 1, b, pairs.right);
    if (is_comparison(op.function)) {
      compare(op.function, pairs);
    } else {
      compute(op.function, pairs);
    }
    const std::span<T> results(pairs.left, run.count);
    if constexpr (std::is_floating_point_v<T>) apply_to_all(op.activation, results);
    y.write(run.output, results);
  });
}

}  // namespace

bool is_comparison(BinaryFunction function) { return function >= kEqual && function <= kGreaterOrEqual; }

void Binary::attributes(Fields& field) {
  field.choice("function", function, std::span(kNames));
  field.activation("activation", activation);
}

std::string_view Binary::label() const { return kNames[static_cast<size_t>(function)]; }

void Binary::infer(Operands in, Results out) const {
  const ElementType left = in[0].element();
  const ElementType right = in[1].element();
  require(function == kPow || left == right, "the inputs are {} and {}, expected one type", left, right);
  for (const ElementType side : {left, right}) {
    require(accepts(function, side), "{} is not defined on {}", label(), side);
  }
  if (is_comparison(function)) out[0].element = ElementType::kBool;
  require_activation(activation, out[0].element);
  out[0].shape = broadcast(in[0].dims(), in[1].dims());
}

void Binary::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  if (is_float(in[0].element) || is_float(in[1].element)) {
    run_as<double>(*this, in[0], in[1], out[0]);
  } else if (in[0].element == ElementType::kU64) {
    run_as<uint64_t>(*this, in[0], in[1], out[0]);
  } else {
    run_as<int64_t>(*this, in[0], in[1], out[0]);
  }
}

Effect Binary::effect(size_t operand) const {
  if (is_comparison(function)) return Effect::kDecides;
  if (function == kMod || function == kFmod) return Effect::kJumps;
  const bool has_pole = function == kPow || function == kAtan2 || (function == kDiv && operand == 1);
  return has_pole ? Effect::kSteep : Effect::kSmall;
}

}  // namespace onnxplan::ops
