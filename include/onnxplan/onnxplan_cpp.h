// The C++ API: ownership and results over onnxplan.h, whose parts state the lifetimes. It needs C++17, and
// neither exceptions nor RTTI. Options are lists in braces: Executor::create(plan, {.threads = 2}).
#pragma once

#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxplan/onnxplan.h"

namespace onnxplan {
inline namespace v1 {

// True for success.
class [[nodiscard]] Status {
 public:
  // Keeps the message of a call that has just failed.
  explicit Status(onnxplan_status code) : code_(code) {
    if (code != ONNXPLAN_OK) message_ = onnxplan_last_error();
  }

  explicit operator bool() const { return code_ == ONNXPLAN_OK; }
  onnxplan_status code() const { return code_; }
  const std::string& message() const { return message_; }

 private:
  onnxplan_status code_;
  std::string message_;
};

// A status with a value, which may be used only after success.
template <class T>
class [[nodiscard]] Result : public Status {
 public:
  Result(onnxplan_status code, T value) : Status(code), value_(std::move(value)) {}
  Result(T value) : Result(ONNXPLAN_OK, std::move(value)) {}  // NOLINT(google-explicit-constructor)
  // Passes another call's failure on.
  explicit Result(Status failure) : Status(std::move(failure)), value_() {}

  T& operator*() & { return value_; }
  const T& operator*() const& { return value_; }
  T operator*() && { return std::move(value_); }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }

 private:
  T value_;
};

// f16 and bf16 have no C++ type: describe those with an onnxplan_tensor.
template <class T>
constexpr onnxplan_type type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "this is no element type");
  if (std::is_same_v<T, bool>) return ONNXPLAN_BOOL;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? ONNXPLAN_F32 : ONNXPLAN_F64;
  switch (sizeof(T)) {
    case 1: return std::is_signed_v<T> ? ONNXPLAN_I8 : ONNXPLAN_U8;
    case 2: return std::is_signed_v<T> ? ONNXPLAN_I16 : ONNXPLAN_U16;
    case 4: return std::is_signed_v<T> ? ONNXPLAN_I32 : ONNXPLAN_U32;
    default: return std::is_signed_v<T> ? ONNXPLAN_I64 : ONNXPLAN_U64;
  }
}

struct Tensor : onnxplan_tensor {
  // The number of elements.
  size_t size() const {
    size_t count = 1;
    for (int32_t axis = 0; axis < rank; ++axis) count *= static_cast<size_t>(shape[axis]);
    return count;
  }

  // Null unless T is the element type.
  template <class T>
  const T* values() const {
    return type == type_of<T>() ? static_cast<const T*>(data) : nullptr;
  }
};

using Port = onnxplan_port;
using State = onnxplan_state;
using Recipe = onnxplan_recipe;
using CameraFrame = onnxplan_frame;
using DetectedBox = onnxplan_box;
using Limits = onnxplan_limits;
using PlanOptions = onnxplan_plan_options;
using ExecutorOptions = onnxplan_executor_options;

// The rows of a detector's first output.
class DetectedBoxes {
 public:
  explicit DetectedBoxes(const onnxplan_tensor& output)
      : first_(static_cast<const DetectedBox*>(output.data)), size_(output.bytes / sizeof(DetectedBox)) {}

  size_t size() const { return size_; }
  const DetectedBox* begin() const { return first_; }
  const DetectedBox* end() const { return first_ + size_; }

 private:
  const DetectedBox* first_;
  size_t size_;
};

// Borrows the elements of a vector, an array or a span, and the shape.
template <class Elements>
onnxplan_tensor tensor_of(Elements& elements, const int64_t* shape, size_t rank) {
  using T = std::remove_cv_t<std::remove_pointer_t<decltype(std::data(elements))>>;
  return {type_of<T>(), static_cast<int32_t>(rank), shape, std::data(elements),
          std::size(elements) * sizeof(T)};
}

class Plan {
 public:
  // Empty, as one that was moved from is: it has no ports, and whatever can fail does.
  Plan() : Plan(nullptr) {}
  // Takes the handle over.
  explicit Plan(onnxplan_plan* plan) : handle_(plan, onnxplan_plan_close) {}

  static Result<Plan> open(const std::string& path, const PlanOptions& options = {}) {
    onnxplan_plan* plan = nullptr;
    const onnxplan_status code = onnxplan_plan_open(path.c_str(), &options, &plan);
    return {code, Plan(plan)};
  }
  static Result<Plan> from_memory(const void* data, size_t bytes, const PlanOptions& options = {}) {
    onnxplan_plan* plan = nullptr;
    const onnxplan_status code = onnxplan_plan_from_memory(data, bytes, &options, &plan);
    return {code, Plan(plan)};
  }

  size_t input_count() const { return onnxplan_plan_input_count(handle()); }
  size_t output_count() const { return onnxplan_plan_output_count(handle()); }
  // Null past the last.
  const Port* input(size_t index) const { return onnxplan_plan_input(handle(), index); }
  const Port* output(size_t index) const { return onnxplan_plan_output(handle(), index); }

  Result<size_t> find_input(const std::string& name) const { return find(onnxplan_plan_find_input, name); }
  Result<size_t> find_output(const std::string& name) const { return find(onnxplan_plan_find_output, name); }

  size_t state_count() const { return onnxplan_plan_state_count(handle()); }
  size_t label_count() const { return onnxplan_plan_label_count(handle()); }
  // Null past the last, or if there is none.
  const State* state(size_t index) const { return onnxplan_plan_state(handle(), index); }
  const char* label(size_t index) const { return onnxplan_plan_label(handle(), index); }
  const Recipe* recipe() const { return onnxplan_plan_recipe(handle()); }
  const onnxplan_frame_input* frame_input(size_t input) const {
    return onnxplan_plan_frame_input(handle(), input);
  }
  const onnxplan_detector* detector() const { return onnxplan_plan_detector(handle()); }
  // The model's own metadata. Nothing if it has no such key.
  std::optional<std::string_view> metadata(std::string_view key) const {
    for (size_t index = 0; const onnxplan_metadata* entry = onnxplan_plan_metadata(handle(), index);
         ++index) {
      if (key == std::string_view(entry->key, entry->key_length))
        return {{entry->value, entry->value_length}};
    }
    return std::nullopt;
  }
  // In hertz, or 0 if the plan does not say.
  int64_t sample_rate() const { return onnxplan_plan_sample_rate(handle()); }
  int64_t output_sample_rate() const { return onnxplan_plan_output_sample_rate(handle()); }
  // In positions, or 0 if the plan is no decoder.
  int64_t cache_capacity() const { return onnxplan_plan_cache_capacity(handle()); }

  std::string_view bytes() const {
    size_t size = 0;
    const void* data = onnxplan_plan_bytes(handle(), &size);
    return {static_cast<const char*>(data), size};
  }
  Status save(const std::string& path) const { return Status(onnxplan_plan_save(handle(), path.c_str())); }

  onnxplan_plan* handle() const { return handle_.get(); }

 private:
  Result<size_t> find(decltype(&onnxplan_plan_find_input) search, const std::string& name) const {
    size_t index = 0;
    const onnxplan_status code = search(handle(), name.c_str(), &index);
    return {code, index};
  }

  std::unique_ptr<onnxplan_plan, void (*)(onnxplan_plan*)> handle_;
};

class Executor {
 public:
  // Empty, as one that was moved from is: whatever can fail does.
  Executor() : Executor(nullptr) {}
  // Takes the handle over.
  explicit Executor(onnxplan_executor* executor) : handle_(executor, onnxplan_executor_destroy) {}

  // The executor keeps what it needs of the plan.
  static Result<Executor> create(const Plan& plan, const ExecutorOptions& options = {}) {
    onnxplan_executor* executor = nullptr;
    const onnxplan_status code = onnxplan_executor_create(plan.handle(), &options, &executor);
    return {code, Executor(executor)};
  }

  Status set_input(size_t index, const onnxplan_tensor& tensor) {
    return Status(onnxplan_executor_set_input(handle(), index, &tensor));
  }
  // Borrows the elements of a vector, an array or a span.
  template <class Elements>
  Status set_input(size_t index, Elements& elements, std::initializer_list<int64_t> shape) {
    return set_input(index, tensor_of(elements, shape.begin(), shape.size()));
  }

  Status set_frame(size_t index, const CameraFrame& frame) {
    return Status(onnxplan_executor_set_frame(handle(), index, &frame));
  }

  Status bind_output(size_t index, void* data, size_t capacity) {
    return Status(onnxplan_executor_bind_output(handle(), index, data, capacity));
  }

  // `buffer` is a cl_mem or the name of a buffer object.
  Status set_gpu_input(size_t index, const onnxplan_tensor& tensor, uintptr_t buffer, size_t offset = 0) {
    return Status(onnxplan_executor_set_gpu_input(handle(), index, &tensor, buffer, offset));
  }
  Status set_gpu_frame(size_t index, const CameraFrame& frame, uintptr_t buffer, size_t offset = 0) {
    return Status(onnxplan_executor_set_gpu_frame(handle(), index, &frame, buffer, offset));
  }
  Status bind_gpu_output(size_t index, uintptr_t buffer, size_t offset = 0) {
    return Status(onnxplan_executor_bind_gpu_output(handle(), index, buffer, offset));
  }

  Status set_arena(void* data, size_t bytes) {
    return Status(onnxplan_executor_set_arena(handle(), data, bytes));
  }

  Status prepare() { return Status(onnxplan_executor_prepare(handle())); }
  Status run() { return Status(onnxplan_executor_run(handle())); }
  // The one call that other threads may make. True if a run or a stream was under way, which then fails.
  bool cancel() { return onnxplan_executor_cancel(handle()) != 0; }

  // Calls `input`, runs, and calls `output`, again and again. Each takes no arguments, and returns whether to
  // go on, or a Status whose failure ends the stream, or a Result<bool> for both.
  template <class Input, class Output>
  Status stream(Input&& input, Output&& output) {
    using Ends = std::pair<Input&, Output&>;
    Ends ends(input, output);
    return Status(onnxplan_executor_stream(
        handle(), [](void* user, onnxplan_executor*) { return answer(static_cast<Ends*>(user)->first()); },
        [](void* user, onnxplan_executor*) { return answer(static_cast<Ends*>(user)->second()); }, &ends));
  }

  Status reset_state() { return Status(onnxplan_executor_reset_state(handle())); }
  Result<Tensor> state(size_t input) {
    Tensor tensor{};
    const onnxplan_status code = onnxplan_executor_state(handle(), input, &tensor);
    return {code, tensor};
  }
  int64_t cache_length() const { return onnxplan_executor_cache_length(handle()); }
  Status cut_cache(int64_t length) { return Status(onnxplan_executor_cut_cache(handle(), length)); }

  Result<Tensor> output(size_t index) {
    Tensor tensor{};
    const onnxplan_status code = onnxplan_executor_output(handle(), index, &tensor);
    return {code, tensor};
  }

  // Its elements are then the caller's, until onnxplan_free().
  Result<Tensor> take_output(size_t index) {
    Tensor tensor{};
    const onnxplan_status code = onnxplan_executor_take_output(handle(), index, &tensor);
    return {code, tensor};
  }

  onnxplan_target target() const { return onnxplan_executor_target(handle()); }
  onnxplan_isa isa() const { return onnxplan_executor_isa(handle()); }
  size_t threads() const { return onnxplan_executor_threads(handle()); }
  size_t arena_bytes() const { return onnxplan_executor_arena_bytes(handle()); }
  size_t scratch_bytes() const { return onnxplan_executor_scratch_bytes(handle()); }

  onnxplan_executor* handle() const { return handle_.get(); }

 private:
  static onnxplan_status answer(bool goes_on) {
    return goes_on ? onnxplan_status{ONNXPLAN_OK} : ONNXPLAN_STOP;
  }
  // As a bool, ONNXPLAN_OK would stop the stream and ONNXPLAN_STOP would not.
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>, int> = 0>
  static onnxplan_status answer(Number) = delete;
  static onnxplan_status answer(const Status& status) {
    return status ? status.code() : onnxplan_fail(status.code(), status.message().c_str());
  }
  static onnxplan_status answer(const Result<bool>& result) {
    return result ? answer(*result) : answer(static_cast<const Status&>(result));
  }

  std::unique_ptr<onnxplan_executor, void (*)(onnxplan_executor*)> handle_;
};

}  // namespace v1
}  // namespace onnxplan
