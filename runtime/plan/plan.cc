#include "runtime/plan/plan.h"

#include <algorithm>
#include <cstring>

#include "runtime/os/mapped_file.h"
#include "runtime/plan/check_program.h"
#include "runtime/plan/header.h"
#include "runtime/plan/read_table.h"

namespace onnxplan {
namespace {

PlanHeader read_header(std::span<const std::byte> bytes) {
  PlanHeader header;
  require(!bytes.empty(), "the plan is empty");
  const size_t magic_bytes = std::min(bytes.size(), PlanHeader::kMagic.size());
  require(std::memcmp(bytes.data(), PlanHeader::kMagic.data(), magic_bytes) == 0,
          "this is not a plan; onnxc makes one from an ONNX model");
  require(bytes.size() >= sizeof header, "the plan is truncated: it ends inside its header");
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version > kFormatVersion) {
    unsupported("the plan has format version {}, from a newer release; this one reads up to version {}",
                header.version, kFormatVersion);
  }
  require(header.header_checksum == header.own_checksum() && header.version != 0 &&
              header.table_bytes % kAlignment == 0,
          "the plan is damaged: its header fails its checksum");

  const size_t rest = bytes.size() - sizeof header;
  require(header.table_bytes <= rest && header.weight_bytes <= rest - header.table_bytes,
          "the plan is truncated: it has {} bytes of {}", bytes.size(),
          sizeof header + header.table_bytes + header.weight_bytes);
  return header;
}

}  // namespace

std::shared_ptr<const Plan> Plan::open(const std::string& path, const LoadOptions& options) {
  const auto file = std::make_shared<os::MappedFile>(path);
  return with_context([&] { return path; }, [&] { return from_memory(file->bytes(), options, file); });
}

std::shared_ptr<const Plan> Plan::from_memory(std::span<const std::byte> bytes, const LoadOptions& options,
                                              std::shared_ptr<const void> owner) {
  const PlanHeader header = read_header(bytes);
  require(reinterpret_cast<uintptr_t>(bytes.data()) % 16 == 0,
          "a plan in memory must be aligned to 16 bytes");
  const auto table = bytes.subspan(sizeof header, header.table_bytes);
  const auto weights = bytes.subspan(sizeof header + header.table_bytes, header.weight_bytes);
  require(checksum(table) == header.table_checksum, "the plan is damaged: its steps fail their checksum");
  require(!options.verify_weights || checksum(weights) == header.weights_checksum,
          "the plan is damaged: its weights fail their checksum");

  auto plan = std::make_shared<Plan>();
  plan->owner_ = std::move(owner);
  plan->program_ = read_table(table, weights, options.limits);
  plan->weight_bytes_ = weights.size();
  check_program(plan->program_);
  return plan;
}

}  // namespace onnxplan
