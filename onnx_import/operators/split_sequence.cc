#include "onnx_import/families.h"
#include "runtime/ops/generators/patterns.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/reductions/cumulate.h"

namespace onnxplan::importer {
namespace {

// The inputs are those that file/split_sequences.h describes. Gathering the start checks the position.
Lowered lower_sequence_at(OnnxNode& node) {
  Builder& build = node.build;
  Value* x = node.input(0);
  const int64_t axis = node.integer("axis").value_or(0);
  const bool keeps_axis = node.flag("keepdims", true) || node.optional_input(2) != nullptr;
  Value* position = build.reshape(node.input(1), {1});
  Value* lengths = node.optional_input(2) ? build.cast(node.input(2), ElementType::kI64) : build.integer(1);

  Value* starts = nullptr;
  Value* length = lengths;
  if (lengths->type.rank() == 0) {
    Value* size = build.add(ops::Gather{}, {build.shape_of(x), build.integer(axis)});
    starts = build.add(ops::Range{}, {build.integer(0), size, lengths});
  } else {
    starts = build.add(ops::Cumulate{.exclusive = true}, {lengths, build.integer(0)});
    length = build.add(ops::Gather{}, {lengths, position});
  }
  Value* start = build.add(ops::Gather{}, {starts, position});
  Value* end = build.binary(kernels::BinaryFunction::kAdd, start, length);
  Value* part = build.add(ops::Slice{}, {x, start, end, build.integers({axis})});
  return {keeps_axis ? part : build.squeeze(part, {axis})};
}

constexpr OnnxOperator kSplitSequenceOperators[] = {
    {"SequenceAt", 11, lower_sequence_at,
     "of a SplitToSequence that nothing else reads, as PyTorch exports them"},
};

}  // namespace

std::span<const OnnxOperator> split_sequence_operators() { return kSplitSequenceOperators; }

}  // namespace onnxplan::importer
