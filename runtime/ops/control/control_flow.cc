#include "runtime/ops/control/control_flow.h"

namespace onnxplan::ops {
namespace {

void require_single(const Operand& operand, ElementType element, std::string_view what) {
  if (!operand.present()) return;
  require_element(operand, element, what);
  if (operand.type().is_static())
    require(operand.size() == 1, "{} is {}, expected one element", what, operand.type());
}

void require_present_from(Operands in, size_t first) {
  for (size_t index = first; index < in.size(); ++index)
    require(in[index].present(), "input {} is missing", index);
}

}  // namespace

void If::infer(Operands in, Results /*out*/) const {
  require_present_from(in, kFirstCapture);
  require_single(in[0], ElementType::kBool, "the condition");
}

void Loop::attributes(Fields& field) { field.integer("carried", carried); }

void Loop::infer(Operands in, Results out) const {
  const auto count = static_cast<size_t>(carried);
  require(count <= out.size() && (count == 0 || kFirstCarried + count <= in.size()),
          "it carries {} values, but has {} inputs and {} outputs", carried, in.size(), out.size());
  require_present_from(in, kFirstCarried);
  require_single(in[0], ElementType::kI64, "the trip count");
  require_single(in[1], ElementType::kBool, "the condition");
}

}  // namespace onnxplan::ops
