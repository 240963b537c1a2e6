#include "runtime/gpu/opencl/memory.h"

#include <cstring>

#include "runtime/base/text.h"

namespace onnxplan::gpu::opencl {

ClMemory::ClMemory(cl_context context, Queue& queue, size_t bytes, MemoryUse use, bool is_shared)
    : queue_(queue), is_shared_(is_shared) {
  const cl_mem_flags flags = (use == MemoryUse::kArena ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY) |
                             (is_shared ? CL_MEM_ALLOC_HOST_PTR : 0);
  handle_ = create(text("allocate {}", byte_count(bytes)), cl().CreateBuffer, context, flags, bytes, nullptr);
}

void ClMemory::write(size_t offset, size_t bytes, const void* from) {
  if (is_shared_) return unmap(std::memcpy(map(CL_MAP_WRITE_INVALIDATE_REGION, offset, bytes), from, bytes));
  queue_.check_after_waiting(
      cl().EnqueueWriteBuffer(queue_.handle(), handle(), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
      "copy to the device");
}

void ClMemory::read(size_t offset, size_t bytes, void* to) {
  if (is_shared_) {
    void* mapped = map(CL_MAP_READ, offset, bytes);
    std::memcpy(to, mapped, bytes);
    return unmap(mapped);
  }
  queue_.check_after_waiting(
      cl().EnqueueReadBuffer(queue_.handle(), handle(), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
      "copy from the device");
}

void* ClMemory::map(cl_map_flags flags, size_t offset, size_t bytes) const {
  cl_int status = CL_SUCCESS;
  void* mapped = cl().EnqueueMapBuffer(queue_.handle(), handle(), CL_TRUE, flags, offset, bytes, 0, nullptr,
                                       nullptr, &status);
  queue_.check_after_waiting(status, "map the device's memory");
  return mapped;
}

void ClMemory::unmap(void* mapped) const {
  check(cl().EnqueueUnmapMemObject(queue_.handle(), handle(), mapped, 0, nullptr, nullptr),
        "unmap the device's memory");
}

}  // namespace onnxplan::gpu::opencl
