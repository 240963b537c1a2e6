// The importer's mutator. It changes the fields of an ONNX message, since few changes of raw bytes still
// parse.
#include <onnx/onnx_pb.h>

#include <cstring>

#include "onnx_import/operator_table.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/target.h"

namespace onnxplan::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

struct Field {
  Message* message;
  const FieldDescriptor* descriptor;
};

class Mutator {
 public:
  Mutator(onnx::ModelProto& model, Dice& dice) : dice_(dice) { collect(model); }

  void mutate() {
    switch (dice_.below(10)) {
      case 0 ... 1: return change_node();
      case 2 ... 3: return change_tensor();
      case 4: return replace_size();
      case 5: return fill_absent_field();
      default:
        if (!fields_.empty()) change(dice_.pick(fields_));
    }
  }

 private:
  template <class T>
  static void note(Message& message, std::vector<T*>& list) {
    if (message.GetDescriptor() == T::descriptor()) list.push_back(static_cast<T*>(&message));
  }

  void collect(Message& message) {
    messages_.push_back(&message);
    note(message, nodes_);
    note(message, tensors_);
    note(message, sizes_);
    const auto& reflection = *message.GetReflection();
    std::vector<const FieldDescriptor*> present;
    reflection.ListFields(message, &present);
    for (const FieldDescriptor* field : present) {
      fields_.push_back({&message, field});
      const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
      for (int at = 0; at < count; ++at) {
        if (field->type() == FieldDescriptor::TYPE_STRING) {
          words_.push_back(field->is_repeated() ? reflection.GetRepeatedString(message, field, at)
                                                : reflection.GetString(message, field));
        } else if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
          collect(field->is_repeated() ? *reflection.MutableRepeatedMessage(&message, field, at)
                                       : *reflection.MutableMessage(&message, field));
        }
      }
    }
  }

  void change_node() {
    static constexpr const char* kAttributes[] = {"axis",   "axes",      "keepdims",     "group", "strides",
                                                  "pads",   "dilations", "kernel_shape", "perm",  "to",
                                                  "layout", "ceil_mode", "block_size"};
    if (nodes_.empty()) return;
    onnx::NodeProto& node = *dice_.pick(nodes_);
    if (dice_.one_in(2)) {
      const importer::OnnxOperator& row = dice_.pick(importer::operator_table());
      node.set_op_type(std::string(row.name));
      node.set_domain(std::string(row.domain));
      if (!dice_.one_in(4)) node.clear_attribute();
      return;
    }
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(dice_.pick(kAttributes));
    attribute.set_type(dice_.one_in(2) ? onnx::AttributeProto::INT : onnx::AttributeProto::INTS);
    attribute.set_i(dice_.integer(1));
    for (size_t left = dice_.below(5); left > 0; --left)
      attribute.add_ints(static_cast<int64_t>(dice_.below(4)));
  }

  // Its data keeps the length that its shape needs.
  void change_tensor() {
    if (tensors_.empty()) return;
    onnx::TensorProto& tensor = *dice_.pick(tensors_);
    if (dice_.one_in(8)) tensor.set_data_type(static_cast<int32_t>(1 + dice_.below(16)));
    if (dice_.one_in(8)) tensor.add_dims(static_cast<int64_t>(dice_.below(3)));
    if (dice_.one_in(8) && !tensor.dims().empty()) tensor.mutable_dims()->RemoveLast();
    if (dice_.one_in(4) && !tensor.dims().empty()) dice_.pick(*tensor.mutable_dims()) = dice_.integer(2);
    if (!fit_data(tensor) || tensor.raw_data().empty()) return;
    const auto element = static_cast<ElementType>(tensor.data_type());
    const size_t count = tensor.raw_data().size() / size_of(element);
    const MutableTensor one(element, {},
                            tensor.mutable_raw_data()->data() + dice_.below(count) * size_of(element));
    is_float(element) ? one.set(0, dice_.real()) : one.set(0, dice_.integer(one.get<int64_t>(0)));
  }

  static bool fit_data(onnx::TensorProto& tensor) {
    return is_element_type(tensor.data_type()) && succeeds([&] {
             const size_t bytes =
                 byte_size(static_cast<ElementType>(tensor.data_type()), Extents::from(tensor.dims()));
             require(bytes <= 16384, "it is too large to fuzz");
             tensor.mutable_raw_data()->resize(bytes);
           });
  }

  // Everywhere, so that the sizes that agreed still do.
  void replace_size() {
    if (sizes_.empty()) return;
    const int64_t old = dice_.pick(sizes_)->dim_value();
    const int64_t size = dice_.integer(old);
    for (onnx::TensorShapeProto::Dimension* each : sizes_) {
      if (each->dim_value() == old) each->set_dim_value(size);
    }
    for (onnx::TensorProto* tensor : tensors_) {
      if (size < 0 || std::ranges::count(tensor->dims(), old) == 0) continue;
      std::ranges::replace(*tensor->mutable_dims(), old, size);
      fit_data(*tensor);
    }
  }

  void fill_absent_field() {
    Message* message = dice_.pick(messages_);
    const auto& type = *message->GetDescriptor();
    const FieldDescriptor* field = type.field(static_cast<int>(dice_.below(type.field_count())));
    field->is_repeated() ? append({message, field}) : set({message, field});
  }

  void change(Field field) {
    const auto& reflection = *field.message->GetReflection();
    if (!field.descriptor->is_repeated())
      return dice_.one_in(6) ? reflection.ClearField(field.message, field.descriptor) : set(field);
    // Appending or not, and then dropping an entry or not, replaces, inserts, removes or reorders.
    if (!dice_.one_in(4)) append(field);
    const int last = reflection.FieldSize(*field.message, field.descriptor) - 1;
    reflection.SwapElements(field.message, field.descriptor, static_cast<int>(dice_.below(last + 1)), last);
    if (!dice_.one_in(4)) reflection.RemoveLast(field.message, field.descriptor);
  }

  std::string word() { return words_.empty() || dice_.one_in(8) ? "" : dice_.pick(words_); }

  void set(Field field) {
    const auto& [message, descriptor] = field;
    const auto& reflection = *message->GetReflection();
    switch (descriptor->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT64:
        return reflection.SetInt64(message, descriptor,
                                   dice_.integer(reflection.GetInt64(*message, descriptor)));
      case FieldDescriptor::CPPTYPE_INT32:
        return reflection.SetInt32(message, descriptor, static_cast<int32_t>(dice_.below(18)));
      case FieldDescriptor::CPPTYPE_ENUM:
        return reflection.SetEnumValue(message, descriptor, static_cast<int>(dice_.below(12)));
      case FieldDescriptor::CPPTYPE_FLOAT: return reflection.SetFloat(message, descriptor, dice_.real());
      case FieldDescriptor::CPPTYPE_STRING: return reflection.SetString(message, descriptor, word());
      case FieldDescriptor::CPPTYPE_MESSAGE: {
        const std::unique_ptr<Message> copy = copy_of_any(descriptor);
        if (copy) reflection.MutableMessage(message, descriptor)->CopyFrom(*copy);
        return;
      }
      default: return;
    }
  }

  void append(Field field) {
    const auto& [message, descriptor] = field;
    const auto& reflection = *message->GetReflection();
    switch (descriptor->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT64: return reflection.AddInt64(message, descriptor, dice_.integer(1));
      case FieldDescriptor::CPPTYPE_INT32:
        return reflection.AddInt32(message, descriptor, static_cast<int32_t>(dice_.integer(1)));
      case FieldDescriptor::CPPTYPE_FLOAT: return reflection.AddFloat(message, descriptor, dice_.real());
      case FieldDescriptor::CPPTYPE_STRING: return reflection.AddString(message, descriptor, word());
      case FieldDescriptor::CPPTYPE_MESSAGE: {
        const std::unique_ptr<Message> copy = copy_of_any(descriptor);
        Message& added = *reflection.AddMessage(message, descriptor);
        if (copy) added.CopyFrom(*copy);
        return;
      }
      default: return;
    }
  }

  // One of the model's messages that the field could hold, or null.
  std::unique_ptr<Message> copy_of_any(const FieldDescriptor* field) {
    std::vector<Message*> alike = messages_;
    std::erase_if(alike,
                  [&](const Message* other) { return other->GetDescriptor() != field->message_type(); });
    if (alike.empty()) return nullptr;
    const Message& chosen = *dice_.pick(alike);
    std::unique_ptr<Message> copy(chosen.New());
    copy->CopyFrom(chosen);
    return copy;
  }

  Dice& dice_;
  std::vector<Message*> messages_;
  std::vector<Field> fields_;  // Those that are present.
  std::vector<std::string> words_;
  std::vector<onnx::NodeProto*> nodes_;
  std::vector<onnx::TensorProto*> tensors_;
  std::vector<onnx::TensorShapeProto::Dimension*> sizes_;
};

}  // namespace
}  // namespace onnxplan::fuzz

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  onnxplan::fuzz::Dice dice(seed);
  onnx::ModelProto model;
  if (dice.one_in(10) || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, max_size);
  do {
    onnxplan::fuzz::Mutator(model, dice).mutate();
  } while (dice.one_in(3));
  const std::string mutated = model.SerializeAsString();
  if (mutated.size() > max_size) return size;
  std::memcpy(data, mutated.data(), mutated.size());
  return mutated.size();
}
