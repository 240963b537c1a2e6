#include "runtime/ops/op.h"

#include "runtime/ops/attribute_list.h"

namespace onnxplan {
namespace {

void check_count(size_t count, size_t least, size_t most, std::string_view what) {
  require(count >= least, "it has {} {}, expected at least {}", count, what, least);
  require(count <= most, "it has {} {}, expected at most {}", count, what, most);
}

}  // namespace

Op::Op(const OpDefinition& definition, const void* original)
    : definition_(&definition), attributes_(definition.create(original), definition.destroy) {}

Op Op::read(const OpDefinition& definition, Fields& reader) {
  Op op(definition, nullptr);
  if (definition.attributes != nullptr) definition.attributes(op.attributes_.get(), reader);
  return op;
}

void Op::write(Fields& writer) const {
  if (definition_->attributes == nullptr) return;
  const Op copy(*definition_, attributes_.get());  // Visiting stores each value back, and ours are shared.
  definition_->attributes(copy.attributes_.get(), writer);
}

std::string_view Op::label() const {
  return definition_->label != nullptr ? definition_->label(attributes_.get()) : signature().name;
}

void Op::infer(Operands in, Results out) const {
  const Signature& form = signature();
  check_count(in.size(), form.required_inputs, form.max_inputs, "inputs");
  check_count(out.size(), form.min_outputs, form.max_outputs, "outputs");
  const bool needs_all = form.max_inputs == kAnyNumber && traits().role != Role::kControlFlow;
  for (size_t index = 0; index < (needs_all ? in.size() : form.required_inputs); ++index) {
    require(in[index].present(), "input {} is missing", index);
  }
  for (TensorType& result : out) result = {in[0].present() ? in[0].element() : ElementType::kF32};
  try {
    definition_->infer(attributes_.get(), in, out);
  } catch (const Unresolved&) {  // NOLINT(bugprone-empty-catch): the rest stays unknown until run time.
  }
  if (traits().rearranges()) {
    for (TensorType& result : out) keep_quantization(in[0], result);
  }
}

AxisMap Op::map_axes(Operands in) const try {
  if (traits().reach == Reach::kMapped) return definition_->axes(attributes_.get(), in);
  if (traits().reach == Reach::kAnywhere) return {};
  size_t rank = 0;
  for (const Operand& input : in) rank = std::max(rank, input.rank());
  return {.axes = PerAxis<AxisMap::Axis>(rank), .data_inputs = in.size(), .in_any_order = true};
} catch (const Unresolved&) {
  return {};
}

std::optional<Op> Op::permuted(const Permutation& perm) const {
  if (definition_->permute == nullptr) return std::nullopt;
  Op copy(*definition_, attributes_.get());
  return definition_->permute(copy.attributes_.get(), perm) ? std::optional(copy) : std::nullopt;
}

Effect Op::effect(size_t operand) const {
  return definition_->effect != nullptr ? definition_->effect(attributes_.get(), operand) : traits().effect;
}

kernels::Activation Op::activation() const {
  return definition_->activation != nullptr ? definition_->activation(attributes_.get())
                                            : kernels::Activation{};
}

void Op::run(Inputs in, Outputs out, Scratch& scratch) const {
  definition_->run(attributes_.get(), in, out, scratch);
}

void Op::run(Inputs in, SizedOutputs& out, Scratch& scratch) const {
  definition_->run_sized(attributes_.get(), in, out, scratch);
}

std::string to_string(const Op& op) {
  const std::vector<Attribute> attributes = changed_attributes(op);
  if (attributes.empty()) return std::string(op.signature().name);
  return text("{}({})", op.signature().name, joined(attributes));
}

}  // namespace onnxplan
