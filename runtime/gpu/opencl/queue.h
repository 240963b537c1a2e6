#pragma once

#include <vector>

#include "runtime/gpu/opencl/api.h"

namespace onnxplan::gpu::opencl {

// A queue that runs in order, and remembers its launches until they are known to have succeeded. When a
// driver kills a kernel, later commands may succeed as if nothing had happened, and only that kernel's event
// tells.
class Queue {
 public:
  Queue(cl_context context, cl_device_id device, bool failures_persist);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  cl_command_queue handle() const { return handle_.get(); }
  void launch(cl_kernel kernel, size_t items, size_t group_size);
  // Takes the status of a call that waited for all launches, and fails unless it and they succeeded.
  void check_after_waiting(cl_int status, std::string_view action);
  bool is_lost() const { return is_lost_; }

 private:
  Owned<cl_command_queue> handle_;
  std::vector<Owned<cl_event>> launches_;
  bool failures_persist_;
  bool is_lost_ = false;
};

}  // namespace onnxplan::gpu::opencl
