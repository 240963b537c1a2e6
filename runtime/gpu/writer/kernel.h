#pragma once

#include <string>
#include <vector>

#include "runtime/gpu/writer/size.h"

namespace onnxplan::gpu {

// One launch in no particular dialect: a template, the macros that complete it, its arguments and its grid.
// All its text is this library's own, or a number. No name from a model enters it.
class Kernel {
 public:
  struct Buffer {
    std::string name;
    ElementType element = ElementType::kF32;
    bool is_written = false;
    // A value's elements; failing that, the table's; failing both, the call's scratch memory.
    const PreparedValue* value = nullptr;
    Packing packing;  // For constant weights, the form to read them in.
    std::vector<std::byte> table;
  };
  struct LocalArray {
    std::string_view type;
    std::string_view name;
    int64_t length = 0;
  };
  struct Macro {
    std::string head;
    std::string body;
  };

  Kernel(std::string_view kind, std::string_view body) : kind_(kind), body_(body) {}

  void read(std::string name, const PreparedValue& value, Packing packing = {});
  void write(std::string name, const PreparedValue& value);
  void read_table(std::string name, ElementType element, std::span<const std::byte> bytes);
  void use_scratch(std::string name, bool is_written);
  void add_local_array(const LocalArray& array) { local_arrays_.push_back(array); }
  void allow_in_place() { may_run_in_place_ = true; }

  // A literal, or the name of a new argument.
  std::string number(const Size& size);
  // The sum of each coordinate of a row-major `position` in a box, times its stride.
  std::string offset(std::string_view position, const Sizes& box, const Sizes& strides);
  void define(std::string head, std::string body) { macros_.push_back({std::move(head), std::move(body)}); }
  void define(std::string head, const Size& size) { define(std::move(head), number(size)); }

  // Defines GROUP_SIZE.
  void set_grid(const Size& groups, int64_t group_size);
  // A grid of independent items. Also defines ITEMS.
  void cover(const Size& items, int64_t max_group);

  std::string_view kind() const { return kind_; }
  std::string_view body() const { return body_; }
  const std::vector<Buffer>& buffers() const { return buffers_; }
  const std::vector<int32_t>& numbers() const { return numbers_; }
  const std::vector<LocalArray>& local_arrays() const { return local_arrays_; }
  const std::vector<Macro>& macros() const { return macros_; }
  bool may_run_in_place() const { return may_run_in_place_; }
  int64_t groups() const { return groups_; }
  int64_t group_size() const { return group_size_; }

 private:
  std::string_view kind_;
  std::string_view body_;
  std::vector<Buffer> buffers_;
  std::vector<int32_t> numbers_;
  std::vector<LocalArray> local_arrays_;
  std::vector<Macro> macros_;
  bool may_run_in_place_ = false;
  int64_t groups_ = 0;
  int64_t group_size_ = 0;
};

// Floats that kernels do not compute with are named as integers of their width, which is enough to move them.
std::string_view type_name(ElementType element);
std::string literal(float number);

}  // namespace onnxplan::gpu
