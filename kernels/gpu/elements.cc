#include "kernels/gpu/templates.h"

namespace onnxplan::kernels::gpu {

// Unlike the built-in min, max and clamp, these keep NaN.
constexpr std::string_view kFunctions = R"(
float smaller(float a, float b) { return a < b || isnan(a) ? a : b; }
float larger(float a, float b) { return a > b || isnan(a) ? a : b; }
float clip(float x, float low, float high) {
  const float raised = x < low ? low : x;
  return high < raised ? high : raised;
}
float sigmoid(float x) { return 1.0f / (1.0f + exp(-x)); }
float softplus(float x) { return larger(x, 0.0f) + log1p(exp(-fabs(x))); }
float4 add_products(float4 sum, float4 a, float4 b0, float4 b1, float4 b2, float4 b3) {
  sum = a.x * b0 + sum;
  sum = a.y * b1 + sum;
  sum = a.z * b2 + sum;
  return a.w * b3 + sum;
}
)";

// Runs the statement WORK for each `item` below ITEMS.
constexpr std::string_view kEachItem = R"(
  const int item = GROUP * GROUP_SIZE + MEMBER;
  if (item >= ITEMS) return;
  WORK
)";

}  // namespace onnxplan::kernels::gpu
