#include "tools/files/input_array.h"

#include <algorithm>
#include <cstring>

#include "runtime/base/error.h"

namespace onnxplan::tools {
namespace {

// NumPy makes f64 and i64 unless told otherwise, and has no bf16.
bool is_stand_in_for(ElementType given, ElementType wanted) {
  using enum ElementType;
  return (given == kF64 && is_float(wanted)) || (given == kI64 && wanted != kBool) ||
         (given == kF32 && wanted == kBf16);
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
  if (is_integer(array.element)) {
    require(std::memcmp(converted(result, array.element).data, array.data, array.bytes()) == 0,
            "input '{}' expects {}, but {} holds {} values that do not fit", name, type, path, array.element);
  }
  return result;
}

}  // namespace onnxplan::tools
