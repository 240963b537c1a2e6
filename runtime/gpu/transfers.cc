#include "runtime/gpu/transfers.h"

#include <algorithm>

namespace onnxplan::gpu {
namespace {

Side other(Side side) { return side == Side::kHost ? Side::kDevice : Side::kHost; }

}  // namespace

void Transfer::run(Memory& arena) const {
  std::byte* host = static_cast<std::byte*>(*base) + offset;
  if (to == Side::kDevice) {
    arena.write(arena_offset, bytes, host);
  } else {
    arena.read(arena_offset, bytes, host);
  }
}

// The span of a value with a pitch takes in its neighbours' columns. Only the device writes such values, so
// whatever is written between their rows is written there too.
TransferPlanner::Piece TransferPlanner::span_of(const PreparedValue& value, Side side) {
  return {value.offset, value.offset + spanned_bytes(value), side};
}

std::vector<TransferPlanner::Piece> TransferPlanner::take(void* const* base, const Piece& span) {
  std::vector<Piece> taken;
  std::vector<Piece> kept;
  for (const Piece& piece : one_sided_[base]) {
    const Piece common{std::max(piece.begin, span.begin), std::min(piece.end, span.end), piece.side};
    if (piece.side != span.side || common.begin >= common.end) {
      kept.push_back(piece);
      continue;
    }
    taken.push_back(common);
    if (piece.begin < common.begin) kept.push_back({piece.begin, common.begin, piece.side});
    if (common.end < piece.end) kept.push_back({common.end, piece.end, piece.side});
  }
  one_sided_[base] = std::move(kept);
  return taken;
}

void TransferPlanner::read(Side side, const PreparedValue& value, std::vector<Transfer>& transfers) {
  const std::optional<size_t> start = layout_.start_of(value.base);
  if (!start || value.size() == 0) return;
  std::vector<Piece> lacking = take(value.base, span_of(value, other(side)));
  while (!lacking.empty()) {
    const auto first = std::min_element(lacking.begin(), lacking.end(),
                                        [](const Piece& a, const Piece& b) { return a.begin < b.begin; });
    Transfer* last = transfers.empty() ? nullptr : &transfers.back();
    if (last && last->to == side && last->base == value.base && last->offset + last->bytes == first->begin) {
      last->bytes += first->end - first->begin;
    } else {
      transfers.push_back({side, value.base, first->begin, *start + first->begin, first->end - first->begin});
    }
    lacking.erase(first);
  }
}

void TransferPlanner::write(Side side, const PreparedValue& value) {
  if (!layout_.start_of(value.base) || value.size() == 0) return;
  take(value.base, span_of(value, other(side)));
  take(value.base, span_of(value, side));
  one_sided_[value.base].push_back(span_of(value, side));
}

}  // namespace onnxplan::gpu
