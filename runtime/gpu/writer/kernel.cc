#include "runtime/gpu/writer/kernel.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::gpu {

void Kernel::read(std::string name, const PreparedValue& value, Packing packing) {
  buffers_.push_back(
      {.name = std::move(name), .element = value.element, .value = &value, .packing = packing});
}

void Kernel::write(std::string name, const PreparedValue& value) {
  buffers_.push_back(
      {.name = std::move(name), .element = value.element, .is_written = true, .value = &value});
}

void Kernel::read_table(std::string name, ElementType element, std::span<const std::byte> bytes) {
  buffers_.push_back({.name = std::move(name), .element = element, .table = {bytes.begin(), bytes.end()}});
}

void Kernel::use_scratch(std::string name, bool is_written) {
  buffers_.push_back({.name = std::move(name), .is_written = is_written});
}

std::string Kernel::number(const Size& size) {
  if (size.value != static_cast<int32_t>(size.value))
    fail(Fault::kLimit, "a size of {} is past the 32 bits that GPU kernels count in", size.value);
  if (size.is_fixed) return text("{}", size.value);
  numbers_.push_back(static_cast<int32_t>(size.value));
  return text("n{}", numbers_.size() - 1);
}

std::string Kernel::offset(std::string_view position, const Sizes& box, const Sizes& strides) {
  std::vector<std::string> terms;
  Size inner = 1;
  for (size_t axis = box.size(); axis-- > 0;) {
    const Size stride = strides[axis];
    Size length = box[axis];
    // Axes that are walked as one cost one division.
    while (axis > 0 && (stride * length).is_fixed && strides[axis - 1].is((stride * length).value))
      length = length * box[--axis];
    if (!stride.is(0) && !length.is(1)) {
      std::string term = text("({})", position);
      if (!inner.is(1)) term += text(" / {}", number(inner));
      if (axis > 0) term += text(" % {}", number(length));
      terms.push_back(stride.is(1) ? term : text("{} * {}", term, number(stride)));
    }
    inner = inner * length;
  }
  return terms.empty() ? "0" : text("({})", joined(terms, " + "));
}

void Kernel::set_grid(const Size& groups, int64_t group_size) {
  groups_ = groups.value;
  group_size_ = group_size;
  define("GROUP_SIZE", group_size);
}

void Kernel::cover(const Size& items, int64_t max_group) {
  const int64_t group_size = std::min<int64_t>(128, max_group);
  define("ITEMS", items);
  set_grid(divide_up(items, group_size), group_size);
}

std::string_view type_name(ElementType element) {
  using enum ElementType;
  switch (element) {
    case kF32: return "float";
    case kI8: return "char";
    case kI16: return "short";
    case kI32: return "int";
    case kI64: return "long";
    case kU8:
    case kBool: return "uchar";
    case kU16:
    case kF16:
    case kBf16: return "ushort";
    case kU32: return "uint";
    default: return "ulong";
  }
}

std::string literal(float number) {
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number > 0 ? "INFINITY" : "(-INFINITY)";
  return text("({:.8e}f)", number);  // Nine digits name a float exactly.
}

}  // namespace onnxplan::gpu
