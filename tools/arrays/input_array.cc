#include "tools/arrays/input_array.h"

#include <algorithm>
#include <cmath>

#include "runtime/base/error.h"

namespace onnxplan::tools {
namespace {

// NumPy makes f64 and i64 unless told otherwise, and has no bf16.
bool is_stand_in_for(ElementType given, ElementType wanted) {
  using enum ElementType;
  return given == kF64 || given == kI64 || (given == kF32 && wanted == kBf16);
}

// Floats may round on their way to a narrower float, but not to infinity. Any other number must stay what it
// is.
bool survives(const Array& given, const Array& result) {
  if (is_float(given.element) && is_float(result.element)) {
    const auto stays_finite = [](double before, double after) {
      return std::isinf(before) == std::isinf(after);
    };
    return std::ranges::equal(converted(given, ElementType::kF64).view<double>(),
                              converted(result, ElementType::kF64).view<double>(), stays_finite);
  }
  // Doubles cannot tell large integers apart, and the way back hides a sign that has wrapped.
  return std::ranges::equal(converted(given, ElementType::kF64).view<double>(),
                            converted(result, ElementType::kF64).view<double>()) &&
         (is_float(given.element) ||
          std::ranges::equal(given.view<int64_t>(), converted(result, given.element).view<int64_t>()));
}

}  // namespace

bool fits(const Extents& extents, const std::optional<Shape>& shape) {
  return !shape ||
         std::ranges::equal(extents, *shape, [](Dim given, Dim wanted) { return !differ(given, wanted); });
}

Array as_input(Array array, const std::string& path, std::string_view name, const TensorType& type) {
  require(fits(array.extents, type.shape) &&
              (array.element == type.element || is_stand_in_for(array.element, type.element)),
          "input '{}' expects {}, but {} holds {}", name, type, path, array.type());
  if (array.element == type.element) return array;

  Array result = converted(array, type.element);
  require(survives(array, result), "input '{}' expects {}, but {} holds {} values that do not fit", name,
          type, path, array.element);
  return result;
}

}  // namespace onnxplan::tools
