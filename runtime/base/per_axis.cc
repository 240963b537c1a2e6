#include "runtime/base/per_axis.h"

namespace onnxplan {

void fail_rank_limit(size_t rank) {
  fail(Fault::kLimit, "a tensor has {} or more axes, and the rank limit is {}", rank, kMaxRank);
}

}  // namespace onnxplan
