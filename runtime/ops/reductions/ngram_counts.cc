#include "runtime/ops/reductions/ngram_counts.h"

#include <algorithm>

namespace onnxplan::ops {
namespace {

// The tokens of all the n-grams of one length.
std::span<const int64_t> group_of(const NgramCounts& op, size_t length) {
  const int64_t start = op.starts[length - 1];
  const int64_t end = length < op.starts.size() ? op.starts[length] : std::ssize(op.pool);
  require(start >= 0 && start <= end && end <= std::ssize(op.pool) && (end - start) % length == 0,
          "places {} to {} of a pool of {} hold no whole {}-grams", start, end, op.pool.size(), length);
  return std::span(op.pool).subspan(start, end - start);
}

size_t occurrences(std::span<const int64_t> ngram, std::span<const int64_t> tokens, size_t max_skip) {
  const size_t gaps = ngram.size() - 1;
  const size_t max_step = gaps == 0 ? 1 : max_skip + 1;
  size_t count = 0;
  for (size_t first = 0; first < tokens.size(); ++first) {
    if (tokens[first] != ngram[0]) continue;
    for (size_t step = 1; step <= max_step && first + gaps * step < tokens.size(); ++step) {
      size_t matched = 1;
      while (matched <= gaps && tokens[first + matched * step] == ngram[matched]) ++matched;
      count += matched > gaps ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

void NgramCounts::attributes(Fields& field) {
  field.integers("pool_int64s", pool);
  field.integers("ngram_counts", starts);
  field.integers("ngram_indexes", columns);
  field.integer("min_gram_length", min_length);
  field.integer("max_gram_length", max_length);
  field.integer("max_skip_count", max_skip);
}

void NgramCounts::infer(Operands in, Results out) const {
  out[0].element = ElementType::kF32;
  require_integer(in[0], "the tokens");
  require(max_skip >= 0, "max_skip_count is {}, expected 0 or more", max_skip);
  size_t ngrams = 0;
  for (size_t length = 1; length <= starts.size(); ++length)
    ngrams += group_of(*this, length).size() / length;
  require(ngrams > 0 && ngrams == columns.size(), "the pool has {} n-grams, and ngram_indexes lists {}",
          ngrams, columns.size());
  const auto [lowest, highest] = std::ranges::minmax(columns);
  require(lowest >= 0, "ngram_indexes holds {}, expected 0 or more", lowest);

  require_min_rank(in[0], 1, "the tokens");
  Shape shape = in[0].dims();
  shape.back() = Dim(highest) + 1;
  out[0].shape = shape;
}

void NgramCounts::run(Inputs in, Outputs out, Scratch& scratch) const {
  const std::span<float> counts = out[0].mutable_view<float>();
  std::ranges::fill(counts, 0.0F);
  const size_t width = out[0].extents.back();
  const std::span<int64_t> tokens = scratch.take<int64_t>(in[0].extents.back());
  for (size_t row = 0; !tokens.empty() && row < counts.size() / width; ++row) {
    in[0].read(row * tokens.size(), tokens);
    const int64_t* column = columns.data();
    for (int64_t length = 1; length <= std::ssize(starts); ++length) {
      const std::span<const int64_t> group = group_of(*this, length);
      for (size_t at = 0; at < group.size(); at += length, ++column) {
        if (length < min_length || length > max_length) continue;
        counts[row * width + *column] +=
            static_cast<float>(occurrences(group.subspan(at, length), tokens, max_skip));
      }
    }
  }
}

}  // namespace onnxplan::ops
