#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/base/buffer.h"
#include "runtime/plan/header.h"
#include "runtime/plan/schema.h"

// Makes plans that no compiler would: their checksums hold, whatever is inside.
namespace onnxplan::test {

using Bytes = std::span<const std::byte>;

// Aligned as a plan must be, and no longer than `bytes`, so that a sanitizer sees a read past the end.
Buffer aligned_copy(Bytes bytes);
inline Bytes bytes_of(const Buffer& buffer) { return {buffer.data(), buffer.size()}; }

// Makes all three agree with the contents, as far as the header's sizes allow.
void repair_checksums(const Buffer& plan);

Buffer assemble_plan(PlanHeader header, Bytes table, Bytes weights);

struct PlanEditor {
  // Nothing unless the bytes are aligned, and hold a header and a well-formed table.
  static std::optional<PlanEditor> open(Bytes plan);
  Buffer save() const;

  PlanHeader header;
  std::unique_ptr<schema::PlanT> table;
  std::vector<std::byte> weights;
};

}  // namespace onnxplan::test
