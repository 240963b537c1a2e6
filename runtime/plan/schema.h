#pragma once

#include "runtime/base/error.h"

// A library must not abort, however it is optimized, and even on a table past FlatBuffers' 2 GiB.
#define FLATBUFFERS_ASSERT(holds) \
  onnxplan::require(static_cast<bool>(holds), "FlatBuffers refuses the plan's table: {} fails", #holds)

#include "runtime/plan/plan_generated.h"
