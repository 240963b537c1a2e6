#pragma once

#include "runtime/ops/quantization/blocks/block.h"

// The formats in which one index picks four or eight elements from a codebook. Their blocks have 256.
namespace onnxplan::ops {

float decode_iq1_s(PackedBlock block, int at);
float decode_iq1_m(PackedBlock block, int at);
float decode_iq2_xxs(PackedBlock block, int at);
float decode_iq2_xs(PackedBlock block, int at);
float decode_iq2_s(PackedBlock block, int at);
float decode_iq3_xxs(PackedBlock block, int at);
float decode_iq3_s(PackedBlock block, int at);

}  // namespace onnxplan::ops
