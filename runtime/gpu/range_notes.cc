#include "runtime/gpu/range_notes.h"

#include <algorithm>

#include "runtime/schedule/precision.h"

namespace onnxplan::gpu {

RangeNotes::RangeNotes(std::vector<const PreparedValue*> values, size_t offset)
    : values_(std::move(values)), offset_(offset), notes_(values_.size()) {}

void RangeNotes::clear(Memory& arena) {
  std::ranges::fill(notes_, Note{});
  arena.write(offset_, notes_.size() * sizeof(Note), notes_.data());
}

void RangeNotes::check(Memory& arena) {
  arena.read(offset_, notes_.size() * sizeof(Note), notes_.data());
  for (size_t index = 0; index < notes_.size(); ++index) {
    const Note& note = notes_[index];
    if (note.too_large != 0) throw OutOfHalfRange{*values_[index]->source, OutOfHalfRange::Side::kAbove};
    if (note.subnormal != 0 && note.normal == 0)
      throw OutOfHalfRange{*values_[index]->source, OutOfHalfRange::Side::kBelow};
  }
}

}  // namespace onnxplan::gpu
