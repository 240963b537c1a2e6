#include "runtime/plan/read_table.h"

#include <algorithm>

#include "runtime/ops/attribute_list.h"
#include "runtime/plan/annotations.h"
#include "runtime/plan/plan_generated.h"
#include "runtime/tensor/size_limit.h"

namespace onnxplan {
namespace {

std::string_view view_of(const flatbuffers::String* string) {
  return string != nullptr ? std::string_view(string->c_str(), string->size()) : std::string_view();
}

// FlatBuffers leaves out empty lists.
template <class Item>
auto read_each(const flatbuffers::Vector<Item>* list, auto read) {
  std::vector<decltype(read(list->Get(0)))> items;
  if (list == nullptr) return items;
  items.reserve(list->size());
  for (const auto item : *list) items.push_back(read(item));
  return items;
}

// The verifier does not check that 8-byte numbers are aligned, so they are copied as bytes.
template <class Number>
std::vector<Number> read_numbers(const flatbuffers::Vector<Number>* list) {
  std::vector<Number> numbers(list != nullptr ? list->size() : 0);
  if (!numbers.empty()) std::memcpy(numbers.data(), list->Data(), numbers.size() * sizeof(Number));
  return numbers;
}

Attribute read_attribute(const schema::Attribute* stored) {
  return {.name = std::string(view_of(stored->name())),
          .integers = read_numbers(stored->integers()),
          .reals = read_numbers(stored->reals()),
          .word = std::string(view_of(stored->word()))};
}

Quantization read_quantization(const schema::Value& stored, const PlanValue& value) {
  const std::vector<float> scales = read_numbers(stored.scales());
  const std::vector<int32_t> zero_points = read_numbers(stored.zero_points());
  const std::optional<Shape>& shape = value.type.shape;
  const bool is_per_channel =
      stored.weights_offset() != -1 && shape && !shape->empty() && (*shape)[0] == std::ssize(scales);
  require(scales.size() == zero_points.size() && (scales.size() <= 1 || is_per_channel),
          "'{}' is {}, but has {} scales and {} zero points", value.name, value.type, scales.size(),
          zero_points.size());
  std::vector<Affine> entries;
  for (size_t at = 0; at < scales.size(); ++at) {
    entries.push_back({scales[at], zero_points[at]});
    require(is_valid(value.type.element, entries.back()),
            "'{}' is {}, which cannot have the scale {} and the zero point {}", value.name, value.type,
            scales[at], zero_points[at]);
  }
  return Quantization::per_channel(std::move(entries));
}

Axes read_transposition(const schema::Value& stored) {
  Axes axes = read_numbers(stored.transposed_by());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    require(axis < kMaxRank && std::ranges::count(axes, static_cast<uint8_t>(axis)) == 1,
            "the axes of '{}' are in no order", view_of(stored.name()));
  }
  return axes;
}

std::optional<PictureSize> read_size(const flatbuffers::Vector<int64_t>* stored) {
  const std::vector<int64_t> sides = read_numbers(stored);
  if (sides.empty()) return std::nullopt;
  require(sides.size() == 2, "the picture recipe has a size of {} sides", sides.size());
  return PictureSize{sides[0], sides[1]};
}

// FlatBuffers can share one string among many entries, so copies could be far larger than the file.
std::vector<std::string> copy_strings(
    const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* list) {
  constexpr size_t kMostBytes = size_t{256} << 20;
  size_t bytes = 0;
  return read_each(list, [&](const flatbuffers::String* string) {
    bytes += string->size();
    if (bytes > kMostBytes)
      fail(Fault::kLimit, "the plan's labels are past the limit of {}", byte_count(kMostBytes));
    return string->str();
  });
}

std::shared_ptr<const Annotations> read_annotations(const schema::Annotations* stored) {
  if (stored == nullptr) return nullptr;
  Annotations annotations{.labels = copy_strings(stored->labels()),
                          .integer_tensors = copy_strings(stored->integer_tensors())};
  if (const schema::Recipe* recipe = stored->recipe()) {
    annotations.recipe = {.resize = read_size(recipe->resize()),
                          .crop = read_size(recipe->crop()),
                          .bgr = recipe->bgr(),
                          .mean = read_numbers(recipe->mean()),
                          .deviation = read_numbers(recipe->deviation()),
                          .channels_last = recipe->channels_last()};
    if (recipe->shorter_side() != 0) annotations.recipe->shorter_side = recipe->shorter_side();
    check_recipe(*annotations.recipe);
  }
  return std::make_shared<const Annotations>(std::move(annotations));
}

class TableReader {
 public:
  TableReader(std::span<const std::byte> weights, const Limits& limits)
      : weights_(weights), limits_(limits) {}

  Program read_program(const schema::Program& stored, size_t depth) {
    if (depth > limits_.subgraph_depth) {
      fail(Fault::kLimit, "the plan is past the subgraph depth limit of {}", limits_.subgraph_depth);
    }
    return {.values = read_each(stored.values(), [&](const auto* value) { return read_value(*value); }),
            .steps = read_each(stored.steps(), [&](const auto* step) { return read_step(*step, depth); }),
            .inputs = read_numbers(stored.inputs()),
            .outputs = read_numbers(stored.outputs()),
            .output_names = read_each(stored.output_names(), view_of)};
  }

 private:
  PlanValue read_value(const schema::Value& stored) const {
    PlanValue value{.name = view_of(stored.name())};
    if (!is_element_type(stored.element())) {
      unsupported("'{}' has the element type {}, which this release lacks", value.name, stored.element());
    }
    value.type.element = static_cast<ElementType>(stored.element());
    if (stored.shape() != nullptr) {
      Shape& shape = value.type.shape.emplace();
      for (const int64_t dim : read_numbers(stored.shape()->dims()))
        shape.push_back(dim == -1 ? Dim::unknown() : dim);
    }
    check_size(value.type, limits_);
    value.type.quantization = read_quantization(stored, value);
    value.transposed_by = read_transposition(stored);
    if (stored.weights_offset() == -1) return value;

    require(value.type.is_static(), "the constant '{}' has no fixed shape", value.name);
    value.packing = {stored.packed_groups()};
    const auto offset = static_cast<size_t>(stored.weights_offset());
    value.stored_as_half = stored.stored_as_half();
    require(!value.stored_as_half || value.type.element == ElementType::kF32,
            "the constant '{}' is {}, which cannot be stored as f16", value.name, value.type);
    const ElementType element = value.stored_as_half ? ElementType::kF16 : value.type.element;
    const size_t bytes = value.packing.stored_bytes(element, value.type.extents());
    require(offset % kAlignment == 0 && offset <= weights_.size() && bytes <= weights_.size() - offset,
            "the constant '{}' lies outside the plan's weights", value.name);
    value.data = weights_.data() + offset;
    return value;
  }

  Step read_step(const schema::Step& stored, size_t depth) {
    if (++steps_ > limits_.nodes)
      fail(Fault::kLimit, "the plan is past the node count limit of {}", limits_.nodes);
    const OpDefinition* definition = find_op(view_of(stored.op()));
    if (definition == nullptr) {
      unsupported("this {} has no operator '{}'",
                  kernels::kKeepsEverything ? "release" : "build, made for other plans,",
                  view_of(stored.op()));
    }

    Hints hints{.sub_tensors = stored.sub_tensors(), .in_place = stored.in_place(), .half = stored.half()};
    if (stored.method() <= static_cast<uint8_t>(Hints::Method::kWinograd)) {
      hints.method = static_cast<Hints::Method>(stored.method());
    }
    return {.op = op_with_attributes(*definition, read_each(stored.attributes(), read_attribute)),
            .name = view_of(stored.name()),
            .inputs = read_numbers(stored.inputs()),
            .outputs = read_numbers(stored.outputs()),
            .hints = hints,
            .bodies =
                read_each(stored.bodies(), [&](const auto* body) { return read_program(*body, depth + 1); })};
  }

  std::span<const std::byte> weights_;
  const Limits& limits_;
  size_t steps_ = 0;
};

}  // namespace

Program read_table(std::span<const std::byte> table, std::span<const std::byte> weights,
                   const Limits& limits) {
  require(table.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "the plan's table is too large");
  const auto* bytes = reinterpret_cast<const uint8_t*>(table.data());
  // Each level of bodies is two tables deep, and no table is smaller than its own offset.
  const auto max_depth = static_cast<flatbuffers::uoffset_t>(2 * limits.subgraph_depth + 8);
  const auto max_tables = static_cast<flatbuffers::uoffset_t>(table.size() / sizeof(flatbuffers::uoffset_t));
  flatbuffers::Verifier verifier(bytes, table.size(), max_depth, max_tables);
  require(schema::VerifyPlanBuffer(verifier),
          "the plan is damaged: its table is malformed or nested too deeply");
  const schema::Plan& plan = *schema::GetPlan(bytes);
  Program program = TableReader(weights, limits).read_program(*plan.program(), 0);
  program.synthetic = plan.synthetic();
  program.annotations = read_annotations(plan.annotations());
  program.states = read_each(plan.states(), [](const schema::State* state) {
    return StateTie{.output = state->output(), .input = state->input()};
  });
  return program;
}

}  // namespace onnxplan
