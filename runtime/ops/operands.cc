#include "runtime/ops/operands.h"

namespace onnxplan {

size_t Operand::size() const { return static_cast<size_t>(element_count(dims()).number()); }

std::optional<Tensor> Operand::known() const {
  consulted_ = true;
  if (!type_->is_static() || (data_ == nullptr && size() != 0)) return std::nullopt;
  return Tensor{element(), type_->extents(), data_, &type_->quantization};
}

Tensor Operand::tensor() const {
  const std::optional<Tensor> elements = known();
  if (!elements) throw Unresolved{};
  return *elements;
}

Dim Operand::entry(size_t index) const {
  consulted_ = true;
  if (!type_->is_static()) return Dim::unknown();
  require(index < size(), "an input of {} has too few elements: expected at least {}", type(), index + 1);
  if (data_ != nullptr) return Tensor{element(), {}, data_}.get<int64_t>(index);
  return index < entries_.size() ? entries_[index] : Dim::unknown();
}

const Operand& Operands::operator[](size_t index) const {
  static constexpr Operand kAbsent;
  return index < size() ? operands_[index] : kAbsent;
}

void keep_quantization(const Operand& operand, TensorType& result) {
  const Quantization& quantization = operand.type().quantization;
  if (!quantization.is_per_channel()) result.quantization = quantization;
}

void require_float(const Operand& operand, std::string_view what) {
  require(is_float(operand.element()), "{} is {}, expected a float type", what, operand.element());
}

void require_integer(const Operand& operand, std::string_view what) {
  require(is_integer(operand.element()), "{} is {}, expected an integer type", what, operand.element());
}

void require_element(const Operand& operand, ElementType element, std::string_view what) {
  require(operand.element() == element, "{} is {}, expected {}", what, operand.element(), element);
}

void require_rank(const Operand& operand, size_t rank, std::string_view what) {
  require(operand.rank() == rank, "{} is {}, expected rank {}", what, operand.type(), rank);
}

void require_min_rank(const Operand& operand, size_t rank, std::string_view what) {
  require(operand.rank() >= rank, "{} is {}, expected rank {} or more", what, operand.type(), rank);
}

}  // namespace onnxplan
