#include "tools/run/comparison.h"

#include <algorithm>

#include "tools/arrays/input_array.h"
#include "tools/run/input_sources.h"
#include "tools/run/watch.h"

namespace onnxplan::tools {
namespace {

// Well below what rounding leaves at each precision, and well above what a wrong step does.
constexpr double kLeastF32Decibels = 60;
constexpr double kLeastF16Decibels = 30;
constexpr double kLeastByteDecibels = 10;
// A tensor that should be all zeros has no signal to hold its rounding against.
constexpr double kNegligible = 1e-6;

double least_decibels(const Program& program) {
  double least = kLeastF32Decibels;
  for (const Step& step : program.steps) {
    if (step.hints.half) least = std::min(least, kLeastF16Decibels);
    for (const Program& body : step.bodies) least = std::min(least, least_decibels(body));
    for (const ValueId id : step.outputs) {
      const TensorType& type = program.value(id).type;
      if (is_float(type.element) && size_of(type.element) == 2) least = std::min(least, kLeastF16Decibels);
      if (is_byte(type.element) && step.op.traits().makes_new_values()) least = kLeastByteDecibels;
    }
  }
  return least;
}

bool takes(const Program& program, const InputData& inputs) {
  if (program.inputs.size() != inputs.arrays.size()) return false;
  for (size_t index = 0; index < inputs.arrays.size(); ++index) {
    const TensorType& type = program.value(program.inputs[index]).type;
    const std::optional<Array>& array = inputs.arrays[index];
    if (array ? array->element != type.element || !fits(array->extents, type.shape)
              : !is_state(program, index))
      return false;
  }
  return true;
}

// onnxruntime's quantizer names the bytes of a tensor by adding one of these.
std::string_view float_name(std::string_view name) {
  for (const std::string_view suffix : {"_QuantizeLinear_Output", "_quantized"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

struct Kept {
  Array array;
  Quantization quantization;
  std::string_view name;
  std::string_view op;
  bool is_output = false;

  Tensor tensor() const { return {array.element, array.extents, array.data, &quantization}; }
};

std::vector<Kept> keep_all(const Program& program, const ExecutorOptions& options, const InputData& inputs) {
  std::vector<Kept> all;
  watch_run(program, options, inputs, [&](const Sighting& seen) {
    if (seen.role == Sighting::Role::kInput) return;
    all.push_back({converted(seen.tensor, seen.tensor.element), *seen.tensor.quantization, seen.name, seen.op,
                   seen.role == Sighting::Role::kOutput});
  });
  return all;
}

// Bytes are compared as the real numbers that they stand for, unless one side does not know those.
Difference difference_between(const Tensor& actual, const Tensor& expected) {
  const auto has_meaning = [](const Tensor& tensor) {
    return is_float(tensor.element) || !tensor.quantization->is_plain();
  };
  if (!has_meaning(actual) || !has_meaning(expected) ||
      (is_float(actual.element) && is_float(expected.element)))
    return measure_difference(actual, expected);
  return measure_difference(dequantized(actual), dequantized(expected));
}

class Matcher {
 public:
  explicit Matcher(const std::vector<Kept>& tensors) {
    for (const Kept& kept : tensors) by_name_.try_emplace({kept.is_output, kept.name}, &kept);
    for (const Kept& kept : tensors) {
      if (!kept.quantization.is_plain()) by_name_.try_emplace({kept.is_output, float_name(kept.name)}, &kept);
    }
  }

  // Null if it has no counterpart.
  const Kept* find(const Kept& other) const {
    for (const std::string_view name :
         {other.name, other.quantization.is_plain() ? other.name : float_name(other.name)}) {
      if (const auto found = by_name_.find({other.is_output, name}); found != by_name_.end())
        return found->second;
    }
    return nullptr;
  }

 private:
  std::map<std::pair<bool, std::string_view>, const Kept*> by_name_;
};

ComparisonReport::Row row_for(const Kept& actual, const Kept& expected, double least) {
  ComparisonReport::Row row{.name = expected.name,
                            .op = actual.op,
                            .type = expected.tensor().type(),
                            .other_type = actual.tensor().type(),
                            .diverges = true};
  if (actual.array.extents != expected.array.extents) return row;
  row.difference = difference_between(actual.tensor(), expected.tensor());
  row.diverges = !(row.difference->decibels >= least) && row.difference->largest_error > kNegligible;
  return row;
}

}  // namespace

ComparisonReport compare(const Program& program, const Program& other, const RunArguments& arguments,
                         const InputData& inputs) {
  ExecutorOptions other_options = arguments.executor;
  if (arguments.comparison.target) {
    other_options.target = *arguments.comparison.target;
    other_options.fall_back = false;  // The CPU would agree with itself.
  }
  // A plan that takes camera bytes makes its own input from the same picture.
  std::optional<InputData> other_inputs;
  if (!takes(other, inputs)) {
    require(!inputs.is_random, "the second plan has other inputs, so give both the same picture with -i: {}",
            list_inputs(other));
    other_inputs = with_context([] { return "for the second plan"; },
                                [&] { return gather_inputs(other, arguments.inputs, other_options.limits); });
  }
  const std::vector<Kept> actual = keep_all(other, other_options, other_inputs ? *other_inputs : inputs);
  const std::vector<Kept> expected = keep_all(program, arguments.executor, inputs);

  ComparisonReport report{.least_decibels = arguments.comparison.least_decibels.value_or(
                              std::min(least_decibels(program), least_decibels(other)))};
  const Matcher matcher(actual);
  for (const Kept& kept : expected) {
    if (const Kept* match = matcher.find(kept)) {
      (kept.is_output ? report.outputs : report.layers)
          .push_back(row_for(*match, kept, report.least_decibels));
    } else {
      require(!kept.is_output, "the second plan has no output '{}': the two must come from one model",
              kept.name);
      ++report.unmatched;
    }
  }
  return report;
}

}  // namespace onnxplan::tools
