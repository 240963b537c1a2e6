#pragma once

#include "runtime/gpu/device/device.h"
#include "runtime/gpu/opencl/queue.h"

namespace onnxplan::gpu::opencl {

// Memory that the device shares with the host is mapped, so that the driver neither stages nor copies it.
class ClMemory final : public Memory {
 public:
  ClMemory(cl_context context, Queue& queue, size_t bytes, MemoryUse use, bool is_shared);

  void write(size_t offset, size_t bytes, const void* from) override;
  void read(size_t offset, size_t bytes, void* to) override;
  cl_mem handle() const { return handle_.get(); }

 private:
  void* map(cl_map_flags flags, size_t offset, size_t bytes) const;
  void unmap(void* mapped) const;

  Owned<cl_mem> handle_;
  Queue& queue_;
  bool is_shared_;
};

}  // namespace onnxplan::gpu::opencl
