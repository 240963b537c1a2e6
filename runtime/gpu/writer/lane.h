#pragma once

#include <map>

#include "runtime/gpu/writer/kernel.h"

namespace onnxplan::gpu {

// The arithmetic of one element of an output, which becomes the macro TAIL(row, column, sum). A column is a
// position along one axis, and a row counts through all the others. Methods return variables' names.
class Lane {
 public:
  static constexpr std::string_view kSum = "PICK(sum, lane)";  // What the template found for this element.

  // With the rank as `column_axis`, every element is a row.
  Lane(Kernel& kernel, const PreparedValue& output, size_t column_axis);

  Kernel& kernel() const { return kernel_; }
  size_t column_axis() const { return column_axis_; }

  // Broadcast to the output, unless the lane has computed it.
  std::string operand(const PreparedValue& value);
  // From one element, or one for each position along the axis.
  std::string along(size_t axis, const PreparedValue& list);
  template <class T>
  std::string along(size_t axis, const std::vector<T>& table) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(table));
    return add({.element = element_type_of<T>(),
                .table = {bytes.begin(), bytes.end()},
                .strides = strides_along(axis, std::ssize(table))});
  }
  // The entry of a table that is no operand of the output's shape.
  std::string look_up(const PreparedValue& table, std::string_view index);
  // `element` only chooses the variable's type.
  std::string assign(ElementType element, std::string_view formula);
  void computes(const PreparedValue& value, std::string variable) { names_[&value] = std::move(variable); }

  // Defines TAIL and WIDTH, and returns how many columns TAIL takes: 4 if the template and every operand
  // allow it, or else 1.
  int64_t finish(bool template_has_quads);

 private:
  struct Operand {
    ElementType element = ElementType::kF32;
    const PreparedValue* value = nullptr;
    std::vector<std::byte> table;
    Sizes strides;
  };

  std::string add(Operand operand);
  Sizes strides_along(size_t axis, const Size& length) const;
  Operand broadcast(const PreparedValue& value) const;
  Size column_stride(const Operand& operand) const;
  bool allows_quads(const Operand& operand) const;
  std::string address(const Operand& operand);

  Kernel& kernel_;
  const PreparedValue& output_;
  Sizes box_;
  size_t column_axis_;
  std::vector<Operand> operands_;
  std::map<const PreparedValue*, std::string> names_;
  std::string statements_;
  size_t variables_ = 0;
};

}  // namespace onnxplan::gpu
