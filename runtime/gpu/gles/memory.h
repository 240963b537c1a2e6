#pragma once

#include <optional>

#include "runtime/gpu/device/device.h"
#include "runtime/gpu/gles/context.h"

namespace onnxplan::gpu::gles {

// Shaders see quads of words, so buffers and blocks end at one.
inline size_t in_whole_quads(size_t bytes) { return (bytes + 15) / 16 * 16; }

class GlBuffer {
 public:
  GlBuffer(Context& context, size_t bytes, GLenum usage);
  GlBuffer(const GlBuffer&) = delete;
  GlBuffer& operator=(const GlBuffer&) = delete;
  ~GlBuffer() { context_.discard_buffer(name_); }

  void write(size_t offset, size_t bytes, const void* from) const;
  GLuint name() const { return name_; }
  size_t bytes() const { return bytes_; }

 private:
  Context& context_;
  size_t bytes_;
  GLuint name_ = 0;
};

// The host never maps an arena, since a driver may then move all of it into the host's memory. Transfers go
// through two buffers that it does map, which grow during the first run.
class GlMemory final : public Memory {
 public:
  GlMemory(Context& context, size_t bytes, MemoryUse use);

  void write(size_t offset, size_t bytes, const void* from) override;
  void read(size_t offset, size_t bytes, void* to) override;
  const GlBuffer& buffer() const { return buffer_; }

 private:
  Context& context_;
  MemoryUse use_;
  GlBuffer buffer_;
  std::optional<GlBuffer> inbox_;
  std::optional<GlBuffer> outbox_;
};

}  // namespace onnxplan::gpu::gles
