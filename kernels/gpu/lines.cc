// Kernels that sum up lines of LENGTH elements. LANES items share each line.
//
//   FIND_LINE                  declares `line`, `lane`, and `is_real`, which is false for the spare items of
//   the
//                              last group: they repeat the last line, to meet the barriers, and store nothing
//   AT(i)                      the index of the line's element i
//   SHARE(value, JOIN)         gives every lane the JOIN(a, b) of all their values
#include "kernels/gpu/templates.h"

namespace onnxplan::kernels::gpu {

// NOTHING starts a total, TERM(x) is an element's part in it, and SUMMARY(total) the result.
constexpr std::string_view kReduce = R"(
  FIND_LINE
  float total = NOTHING;
  for (int i = lane; i < LENGTH; i += LANES) {
    const float element = LOAD(source, AT(i));
    total = COMBINE(total, TERM(element));
  }
  SHARE(total, COMBINE)
  if (is_real && lane == 0) STORE(result, line, SUMMARY(total));
)";

// SUMMARY(x, total) takes an element less the largest. It may run in place.
constexpr std::string_view kSoftmax = R"(
  FIND_LINE
  float largest = -INFINITY;
  for (int i = lane; is_real && i < LENGTH; i += LANES) largest = fmax(largest, LOAD(source, AT(i)));
  SHARE(largest, fmax)
  float total = 0.0f;
  for (int i = lane; is_real && i < LENGTH; i += LANES) total += exp(LOAD(source, AT(i)) - largest);
  SHARE(total, ADD)
  for (int i = lane; is_real && i < LENGTH; i += LANES) {
    const float shifted = LOAD(source, AT(i)) - largest;
    STORE(result, AT(i), SUMMARY(shifted, total));
  }
)";

// The variance is taken around the mean, in a second pass, since a difference of squares loses it.
constexpr std::string_view kLayerNorm = R"(
  FIND_LINE
  float mean = 0.0f;
#if CENTRES
  for (int i = lane; i < LENGTH; i += LANES) mean += LOAD(source, AT(i));
  SHARE(mean, ADD)
  mean /= CAST(float, LENGTH);
#endif
  float squares = 0.0f;
  for (int i = lane; i < LENGTH; i += LANES) {
    const float centred = LOAD(source, AT(i)) - mean;
    squares += centred * centred;
  }
  SHARE(squares, ADD)
  const float factor = rsqrt(squares / CAST(float, LENGTH) + EPSILON);
  for (int i = lane; is_real && i < LENGTH; i += LANES)
    STORE(result, AT(i), (LOAD(source, AT(i)) - mean) * factor * SCALE(AT(i)) + BIAS(AT(i)));
)";

}  // namespace onnxplan::kernels::gpu
