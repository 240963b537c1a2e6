#pragma once

#include "runtime/cpu/integer/integer_call.h"

namespace onnxplan::cpu {

// Like ImageAccess: channels-first values go through a transposed copy. Inputs are bytes, and outputs may
// also have elements of four bytes.
class ByteImageAccess {
 public:
  ByteImageAccess(CpuContext& cpu, ops::Layout layout, Scratch& scratch)
      : cpu_(cpu), is_direct_(layout == ops::Layout::kChannelsLast), scratch_(scratch) {}

  ByteSource read(const PreparedValue& value) const;
  // The value holds what was written only after finish().
  ByteDestination write(const PreparedValue& value) const;
  void finish(ByteDestination written, const PreparedValue& value) const;

 private:
  void transpose(const PreparedValue& value, Extent extent, const uint8_t* in, uint8_t* out) const;

  CpuContext& cpu_;
  bool is_direct_;
  Scratch& scratch_;
};

}  // namespace onnxplan::cpu
