#include "compiler/plan_writer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <map>

#include "compiler/graph/to_program.h"
#include "runtime/ops/attribute_list.h"
#include "runtime/os/atomic_file.h"
#include "runtime/plan/check_program.h"
#include "runtime/plan/header.h"
#include "runtime/plan/plan_generated.h"

namespace onnxplan::compiler {
namespace {

using flatbuffers::Offset;

size_t stored_bytes(const PlanValue& constant) {
  return constant.packing.stored_bytes(constant.type.element, constant.type.extents());
}

// Builds the table, and decides where each constant will lie.
class TableWriter {
 public:
  explicit TableWriter(const Program& program) {
    builder_.Finish(schema::CreatePlan(builder_, write_program(program), program.synthetic));
  }

  std::span<const std::byte> table() const {
    return std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
  }
  const std::vector<const PlanValue*>& constants() const { return constants_; }
  size_t weight_bytes() const { return weight_bytes_; }

 private:
  // Empty strings and lists are left out.
  Offset<flatbuffers::String> write_string(std::string_view string) {
    return string.empty() ? 0 : builder_.CreateSharedString(string.data(), string.size());
  }
  template <class Item>
  Offset<flatbuffers::Vector<Item>> write_list(const std::vector<Item>& items) {
    return items.empty() ? 0 : builder_.CreateVector(items);
  }
  template <class Item, class Result, class Parameter>
  auto write_each(const std::vector<Item>& items, Result (TableWriter::*write)(Parameter)) {
    std::vector<Result> offsets;
    offsets.reserve(items.size());
    for (const Item& item : items) offsets.push_back((this->*write)(item));
    return write_list(offsets);
  }

  // Constants that share their elements, as bodies' often do, are stored once.
  int64_t place(const PlanValue& constant) {
    const std::string form = constant.packing.is_plain()
                                 ? text("{}", stored_bytes(constant))
                                 : text("{} {}", constant.type, constant.packing.groups);
    const auto [entry, is_new] = offsets_.try_emplace({constant.data, form}, weight_bytes_);
    if (is_new) {
      constants_.push_back(&constant);
      weight_bytes_ += align_up(stored_bytes(constant), kAlignment);
    }
    return static_cast<int64_t>(entry->second);
  }

  // The parts are written in statements of their own, since the order of a call's arguments is up to the
  // C++ compiler, and the bytes would follow it.
  Offset<schema::Value> write_value(const PlanValue& value) {
    const auto name = write_string(value.name);
    Offset<schema::Shape> shape;
    if (value.type.shape) {
      std::vector<int64_t> dims;
      for (const Dim dim : *value.type.shape) dims.push_back(dim.number_or(-1));
      shape = schema::CreateShape(builder_, write_list(dims));
    }
    std::vector<float> scales;
    std::vector<int32_t> zero_points;
    for (const Affine& entry : value.type.quantization.entries()) {
      if (value.type.quantization.is_plain()) break;
      scales.push_back(entry.scale);
      zero_points.push_back(entry.zero_point);
    }
    const auto stored_scales = write_list(scales);
    return schema::CreateValue(builder_, name, static_cast<uint8_t>(value.type.element), shape,
                               value.is_constant() ? place(value) : -1, value.packing.groups, stored_scales,
                               write_list(zero_points));
  }

  Offset<schema::Attribute> write_attribute(const Attribute& attribute) {
    const auto name = write_string(attribute.name);
    const auto integers = write_list(attribute.integers);
    const auto reals = write_list(attribute.reals);
    return schema::CreateAttribute(builder_, name, integers, reals, write_string(attribute.word));
  }

  Offset<schema::Step> write_step(const Step& step) {
    const auto op = write_string(step.op.signature().name);
    const auto name = write_string(step.name);
    const auto attributes = write_each(changed_attributes(step.op), &TableWriter::write_attribute);
    const auto inputs = write_list(step.inputs);
    const auto outputs = write_list(step.outputs);
    const auto bodies = write_each(step.bodies, &TableWriter::write_program);
    return schema::CreateStep(builder_, op, name, attributes, inputs, outputs, bodies, step.hints.sub_tensors,
                              step.hints.in_place, static_cast<uint8_t>(step.hints.method));
  }

  Offset<flatbuffers::String> write_output_name(std::string_view name) {
    return builder_.CreateSharedString(name.empty() ? "" : name.data(), name.size());
  }

  Offset<schema::Program> write_program(const Program& program) {
    const auto values = write_each(program.values, &TableWriter::write_value);
    const auto steps = write_each(program.steps, &TableWriter::write_step);
    const auto inputs = write_list(program.inputs);
    const auto outputs = write_list(program.outputs);
    const auto names = write_each(program.output_names, &TableWriter::write_output_name);
    return schema::CreateProgram(builder_, values, steps, inputs, outputs, names);
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::map<std::pair<const void*, std::string>, size_t> offsets_;
  std::vector<const PlanValue*> constants_;
  size_t weight_bytes_ = 0;
};

// Packs one constant at a time on its way out, so that the weights are never in memory twice.
std::span<const std::byte> stored_form(const PlanValue& constant, Buffer& staging) {
  const size_t bytes = stored_bytes(constant);
  if (constant.packing.is_plain()) return {static_cast<const std::byte*>(constant.data), bytes};
  constant.packing.pack(constant.type.element, constant.type.extents(), constant.data,
                        staging.reserve(bytes));
  return {staging.data(), bytes};
}

// Calls put(offset, bytes) for every byte of the plan, the header last.
void emit(const TableWriter& writer, auto&& put) {
  size_t offset = sizeof(PlanHeader);
  XXH3_state_t hash;
  const auto append_aligned = [&](std::span<const std::byte> bytes) {
    static constexpr std::array<std::byte, kAlignment> kZeros = {};
    const auto padding = std::span(kZeros).first(align_up(bytes.size(), kAlignment) - bytes.size());
    for (const std::span<const std::byte> piece : {bytes, padding}) {
      if (piece.empty()) continue;
      XXH3_64bits_update(&hash, piece.data(), piece.size());
      put(offset, piece);
      offset += piece.size();
    }
  };

  PlanHeader header{.table_bytes = align_up(writer.table().size(), kAlignment),
                    .weight_bytes = writer.weight_bytes()};
  XXH3_64bits_reset(&hash);
  append_aligned(writer.table());
  header.table_checksum = XXH3_64bits_digest(&hash);

  XXH3_64bits_reset(&hash);
  Buffer staging;
  for (const PlanValue* constant : writer.constants()) append_aligned(stored_form(*constant, staging));
  header.weights_checksum = XXH3_64bits_digest(&hash);
  header.header_checksum = header.own_checksum();
  put(0, std::as_bytes(std::span(&header, 1)));
}

// A plan that would not load is never written.
Program checked_program(const Graph& graph) {
  Program program = to_program(graph, /*keep_packing_marks=*/true);
  check_program(program);
  return program;
}

}  // namespace

void write_plan(const Graph& graph, const std::string& path) {
  const Program program = checked_program(graph);
  os::AtomicFile file(path);
  emit(TableWriter(program),
       [&](size_t offset, std::span<const std::byte> bytes) { file.write_at(offset, bytes); });
  file.commit();
}

OwnedTensor plan_in_memory(const Graph& graph) {
  const Program program = checked_program(graph);
  const TableWriter writer(program);
  const size_t size =
      sizeof(PlanHeader) + align_up(writer.table().size(), kAlignment) + writer.weight_bytes();
  OwnedTensor plan(ElementType::kU8, {static_cast<int64_t>(size)});
  emit(writer, [&](size_t offset, std::span<const std::byte> bytes) {
    std::memcpy(plan.mutable_address(offset), bytes.data(), bytes.size());
  });
  return plan;
}

}  // namespace onnxplan::compiler
