#pragma once

#include <functional>

#include "compiler/graph/builder.h"
#include "compiler_api/builder/graph_handle.h"

namespace onnxplan::api {

using compiler::Value;

// The quantizations of results whose range is known. The zero points are for u8.
inline constexpr Affine kUnitRange{1.0F / 256, 0};
inline constexpr Affine kSignedUnitRange{1.0F / 128, 128};
inline constexpr Affine kLogarithmRange{1.0F / 16, 255};

// One call of the builder. Operators are added as float ones: this converts their quantized operands on the
// way in and their results on the way out, and the mutators fuse the three.
class Operation {
 public:
  Operation(onnxplan_graph& graph, const onnxplan_result& result);

  compiler::Builder build;

  const Built& find(onnxplan_value value) const { return graph_.find(value); }
  // The real numbers, times `factor` if they are quantized.
  Value* read(onnxplan_value value, float factor = 1);
  Value* read_optional(onnxplan_value value) { return value != ONNXPLAN_NO_VALUE ? read(value) : nullptr; }
  Value* dequantize(Value* integers, const Quantization& quantization);

  // Operators on images see them channels-first.
  Value* read_image(onnxplan_value value);
  Value* in_graph_layout(Value* image);

  // The result has a known range, which replaces the input's quantization.
  void span(Affine range) { range_ = range; }
  Value* activate(Value* x, const onnxplan_activation& activation);

  onnxplan_value finish(Value* result);
  onnxplan_value finish_further_output(Value* result);

 private:
  struct Format {
    ElementType element;
    Affine affine;
  };

  void note_operand(const Built& operand);
  std::optional<Format> inherited_format(const Value* result) const;
  Built converted(Value* result, const onnxplan_result& wanted);

  onnxplan_graph& graph_;
  onnxplan_result result_;
  const Built* input_ = nullptr;  // The operand whose quantization the result takes.
  std::optional<Affine> range_;
};

// What an enumerator of the API stands for.
template <class Meaning, size_t Count>
const Meaning& look_up(const Meaning (&meanings)[Count], int32_t number, std::string_view what) {
  if (number < 0 || static_cast<size_t>(number) >= Count)
    unsupported("this release does not know the {} {}", what, number);
  return meanings[number];
}

// `work` takes an Operation, and returns its finished value.
onnxplan_value add_finished(onnxplan_graph* graph, std::string_view kind, const onnxplan_result* result,
                            const std::function<onnxplan_value(Operation&)>& work);

// `work` takes an Operation, and returns the float operator's result.
onnxplan_value add_operator(onnxplan_graph* graph, std::string_view kind, const onnxplan_result* result,
                            const auto& work) noexcept {
  const auto finished = [&](Operation& operation) { return operation.finish(work(operation)); };
  return add_finished(graph, kind, result, std::cref(finished));
}

}  // namespace onnxplan::api
