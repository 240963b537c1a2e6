#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onnxplan {

// A size, or an entry of a shape: a number, a symbol, or unknown. At run time all are numbers.
//
// A symbol is held as its value at a pseudo-random point, modulo a large prime. Sums, products and exact
// quotients of symbols are then plain arithmetic, and two sizes that are equal as polynomials, such as
// b * s * 384 and s * 12 * b * 32, come out equal with no algebra. Other functions hash their arguments.
class Dim {
 public:
  constexpr Dim() = default;
  constexpr Dim(int64_t number) : value_(number) {}  // NOLINT(google-explicit-constructor)

  static Dim unknown() { return {Kind::kUnknown, 0}; }
  // Equal seeds give equal symbols.
  static Dim symbol(uint64_t seed);
  // The result of a function that arithmetic cannot follow. `function` tells one from another.
  static Dim opaque(std::string_view function, Dim a, Dim b);

  bool is_number() const { return kind_ == Kind::kNumber; }
  bool is_unknown() const { return kind_ == Kind::kUnknown; }
  // Throws Unresolved unless it is a number.
  int64_t number() const;
  int64_t number_or(int64_t other) const { return is_number() ? value_ : other; }

  uint64_t hash() const;

  // Provably equal. `a != b` therefore means "not known to be equal": see differ().
  friend bool operator==(Dim a, Dim b) {
    return a.kind_ == b.kind_ && a.value_ == b.value_ && !a.is_unknown();
  }

  // These fail on overflow.
  friend Dim operator+(Dim a, Dim b);
  friend Dim operator-(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  // Fails if there is a remainder, calling the dividend `what`.
  friend Dim divide_exactly(Dim a, Dim b, std::string_view what);
  friend std::string to_string(Dim dim);

 private:
  enum class Kind : uint8_t { kNumber, kSymbol, kUnknown };
  constexpr Dim(Kind kind, int64_t value) : value_(value), kind_(kind) {}
  static Dim from_residue(uint64_t residue);
  uint64_t residue() const;
  static bool can_follow(Dim a, Dim b);

  int64_t value_ = 0;
  Kind kind_ = Kind::kNumber;
};

Dim divide_exactly(Dim a, Dim b, std::string_view what);
Dim floor_divide(Dim a, Dim b);
Dim ceil_divide(Dim a, Dim b);
Dim min(Dim a, Dim b);
Dim max(Dim a, Dim b);

// Provably different.
inline bool differ(Dim a, Dim b) { return a.is_number() && b.is_number() && a != b; }
// Provably less.
inline bool below(Dim a, Dim b) { return a.is_number() && b.is_number() && a.number() < b.number(); }
// The better known of two sizes that must be equal. Fails if they differ, calling them `what`.
Dim unify(Dim a, Dim b, std::string_view what);

// Thrown by asking for a rank, number or element that is not known yet. It ends a shape rule, and is no
// error: the outputs that the rule had not reached keep an unknown shape.
struct Unresolved {};

}  // namespace onnxplan
