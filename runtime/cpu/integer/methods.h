#pragma once

#include "runtime/cpu/integer/column_terms.h"
#include "runtime/cpu/layers/method.h"

namespace onnxplan::cpu {

extern const MethodRow kByteProductMethod;
extern const MethodRow kByteWinogradMethod;
extern const MethodRow kByteDepthwiseMethod;
extern const MethodRow kByteTransposedMethod;
extern const MethodRow kBytePoolMethod;
extern const MethodRow kWideProductMethod;

// Whether meaning_of(layer) holds for every run, and may be asked before the first.
bool is_fixed(const Layer& layer);
ProductMeaning meaning_of(const Layer& layer);
// Null unless the weights are constant.
const uint8_t* byte_panels(const Layer& layer, CpuContext& cpu);

}  // namespace onnxplan::cpu
