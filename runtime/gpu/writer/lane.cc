#include "runtime/gpu/writer/lane.h"

#include <algorithm>

namespace onnxplan::gpu {

Lane::Lane(Kernel& kernel, const PreparedValue& output, size_t column_axis)
    : kernel_(kernel), output_(output), box_(sizes_of(output)), column_axis_(column_axis) {}

std::string Lane::add(Operand operand) {
  operands_.push_back(std::move(operand));
  return text("a{}", operands_.size() - 1);
}

Sizes Lane::strides_along(size_t axis, const Size& length) const {
  Sizes strides(box_.size(), 0);
  if (!length.is(1) && axis < box_.size()) strides[axis] = length.implies(length.value == 1 ? 0 : 1);
  return strides;
}

Lane::Operand Lane::broadcast(const PreparedValue& value) const {
  return {.element = value.element, .value = &value, .strides = broadcast_strides_of(value, box_.size())};
}

std::string Lane::operand(const PreparedValue& value) {
  std::string& name = names_[&value];
  if (name.empty()) name = add(broadcast(value));
  return name;
}

std::string Lane::along(size_t axis, const PreparedValue& list) {
  return add(
      {.element = list.element, .value = &list, .strides = strides_along(axis, product_of(sizes_of(list)))});
}

std::string Lane::look_up(const PreparedValue& table, std::string_view index) {
  const std::string name = text("table{}", variables_);
  kernel_.read(name, &table);
  return assign(table.element, text("load_{}({})", name, index));
}

std::string Lane::assign(ElementType element, std::string_view formula) {
  std::string name = text("v{}", variables_++);
  statements_ += text("const {0} {1} = CAST({0}, {2});\n", type_name(element), name, formula);
  return name;
}

Size Lane::column_stride(const Operand& operand) const {
  return column_axis_ < box_.size() ? operand.strides[column_axis_] : 0;
}

bool Lane::allows_quads(const Operand& operand) const {
  return column_stride(operand).is(0) ||
         (column_stride(operand).is(1) && (operand.value == nullptr || is_in_quads(*operand.value)));
}

std::string Lane::address(const Operand& operand) {
  if (column_axis_ + 1 == box_.size() && operand.value != nullptr && is_alike(sizes_of(*operand.value), box_))
    return text("(row) * {} + (column)", kernel_.number(pitch_of(*operand.value)));
  Sizes rows = box_;
  Sizes strides = operand.strides;
  if (column_axis_ < box_.size()) {
    rows.erase(column_axis_);
    strides.erase(column_axis_);
  }
  const std::string start = kernel_.offset("row", rows, strides);
  return text("{} + (column) * {}", start, kernel_.number(column_stride(operand)));
}

int64_t Lane::finish(bool template_has_quads) {
  const bool in_quads = template_has_quads && column_axis_ + 1 == box_.size() && is_in_quads(output_) &&
                        std::all_of(operands_.begin(), operands_.end(),
                                    [&](const Operand& operand) { return allows_quads(operand); });
  const int64_t width = in_quads ? 4 : 1;
  std::string loads;
  std::string picks;
  for (size_t index = 0; index < operands_.size(); ++index) {
    const Operand& operand = operands_[index];
    const Access access{column_stride(operand).is(0) ? 1 : width, operand.element};
    if (operand.value != nullptr) {
      kernel_.read(text("operand{}", index), operand.value, access);
    } else {
      kernel_.read_table(text("operand{}", index), operand.table, access);
    }
    loads += text("const {0} got{1} = load_operand{1}({2});\n", type_name(operand.element, access.width),
                  index, address(operand));
    picks += text("const {0} a{1} = CAST({0}, got{1}{2}{3});\n", type_name(operand.element), index,
                  access.width == 4 ? ".lane" : "", operand.element == ElementType::kBool ? " != 0" : "");
  }
  kernel_.write("result", &output_, {width});
  kernel_.define("WIDTH", width);
  kernel_.define("PICK(vector, lane)", in_quads ? "(vector).lane" : "(vector)");
  kernel_.define("LANE(sum, lane)",
                 text("{{\n{}{}PICK(done, lane) = {}; }}", picks, statements_, names_.at(&output_)));
  kernel_.define("TAIL(row, column, sum)", text("{{\n{}{} done;\nLANE(sum, x){}\nstore_result({}, done); }}",
                                                loads, type_name(output_.element, width),
                                                in_quads ? " LANE(sum, y) LANE(sum, z) LANE(sum, w)" : "",
                                                address(broadcast(output_))));
  return width;
}

}  // namespace onnxplan::gpu
