#include "runtime/cpu/machine/derived_weights.h"

#include <map>

namespace onnxplan::cpu {

struct DerivedWeights::Forms {
  std::map<std::pair<const PlanValue*, std::string>, Buffer> buffers;
};

DerivedWeights::DerivedWeights() : forms_(std::make_unique<Forms>()) {}
DerivedWeights::~DerivedWeights() = default;

const void* DerivedWeights::plain(const PreparedValue& constant) {
  const PlanValue& stored = *constant.source;
  if (stored.packing.is_plain()) return stored.data;
  return derive(constant, "plain", constant.bytes(), [&](void* memory) {
    stored.packing.unpack(constant.element, constant.extents, stored.data, memory);
  });
}

const void* DerivedWeights::packed(const PreparedValue& constant, Packing packing) {
  if (constant.source->packing == packing) return constant.source->data;
  const size_t bytes = packing.stored_bytes(constant.element, constant.extents);
  return derive(constant, text("panels {}", packing.groups), bytes, [&](void* memory) {
    packing.pack(constant.element, constant.extents, plain(constant), memory);
  });
}

const void* DerivedWeights::find(const PreparedValue& constant, std::string_view form) const {
  const auto found = forms_->buffers.find({constant.source, std::string(form)});
  return found != forms_->buffers.end() ? found->second.data() : nullptr;
}

const void* DerivedWeights::keep(const PreparedValue& constant, std::string_view form, Buffer memory) {
  return (forms_->buffers[{constant.source, std::string(form)}] = std::move(memory)).data();
}

}  // namespace onnxplan::cpu
