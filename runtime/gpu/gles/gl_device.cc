#include "runtime/gpu/gles/gl_device.h"

#include "runtime/base/error.h"
#include "runtime/gpu/gles/dialect.h"
#include "runtime/gpu/gles/limits.h"
#include "runtime/gpu/gles/memory.h"
#include "runtime/gpu/gles/programs.h"

namespace onnxplan::gpu::gles {
namespace {

// Layers share programs, so each launcher keeps its arguments in a uniform buffer: see dialect.h.
class GlLauncher final : public Launcher {
 public:
  GlLauncher(Context& context, const Limits& limits, GLuint program, const Kernel& kernel)
      : context_(context),
        limits_(limits),
        program_(program),
        groups_(kernel.groups()),
        arguments_(kernel.buffers().size()),
        uniforms_(context, (kernel.buffers().size() + kernel.numbers().size() + 1) * sizeof(int32_t),
                  GL_STATIC_DRAW) {
    const std::vector<size_t> bindings = bindings_of(kernel);
    for (size_t index = 0; index < bindings.size(); ++index) {
      const Kernel::Buffer& buffer = kernel.buffers()[index];
      forms_.push_back({bindings[index], size_of(buffer.element), buffer.is_bundled});
      blocks_.resize(std::max(blocks_.size(), bindings[index] + 1));
    }
    arguments_.insert(arguments_.end(), kernel.numbers().begin(), kernel.numbers().end());
    arguments_.push_back(static_cast<int32_t>(groups_));
  }

  int64_t max_group() const override { return limits_.info.max_group; }

  void set_buffers(std::span<const Range> buffers) override {
    for (size_t index = 0; index < buffers.size(); ++index) {
      const auto& [memory, offset, bytes] = buffers[index];
      const Form& form = forms_[index];
      const GlBuffer& buffer = static_cast<const GlMemory*>(memory)->buffer();
      const size_t start = form.is_bundled ? 0 : offset / limits_.alignment * limits_.alignment;
      const size_t end =
          form.is_bundled ? buffer.bytes() : in_whole_quads(offset + std::max<size_t>(bytes, 1));
      if (end - start > limits_.info.max_block + limits_.alignment) {
        fail(Fault::kLimit, "a shader needs {} in one block, and the device's limit is {}",
             byte_count(end - start), byte_count(limits_.info.max_block + limits_.alignment));
      }
      blocks_[form.binding] = {buffer.name(), static_cast<GLintptr>(start),
                               static_cast<GLsizeiptr>(end - start)};
      arguments_[index] = static_cast<int32_t>((offset - start) / form.element_bytes);
    }
    uniforms_.write(0, arguments_.size() * sizeof(int32_t), arguments_.data());
  }

  // An error stays until the next copy or wait checks for it.
  void launch() override {
    const InContext current(context_);
    gl().UseProgram(program_);
    gl().BindBufferBase(GL_UNIFORM_BUFFER, 0, uniforms_.name());
    GLuint binding = 0;
    for (const Block& block : blocks_)
      gl().BindBufferRange(GL_SHADER_STORAGE_BUFFER, binding++, block.buffer, block.start, block.bytes);
    const int64_t lines = (groups_ + limits_.max_groups - 1) / limits_.max_groups;
    gl().DispatchCompute(static_cast<GLuint>((groups_ + lines - 1) / lines), static_cast<GLuint>(lines), 1);
    gl().MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
  }

 private:
  struct Form {
    size_t binding = 0;
    size_t element_bytes = 0;
    bool is_bundled = false;
  };
  struct Block {
    GLuint buffer = 0;
    GLintptr start = 0;
    GLsizeiptr bytes = 0;
  };

  Context& context_;
  const Limits& limits_;
  GLuint program_;
  int64_t groups_;
  std::vector<Form> forms_;
  std::vector<Block> blocks_;
  std::vector<int32_t> arguments_;
  GlBuffer uniforms_;
};

class GlBinary final : public Binary {
 public:
  GlBinary(Context& context, const Limits& limits) : context_(context), limits_(limits), programs_(context) {}

  Programs& programs() { return programs_; }
  std::unique_ptr<Launcher> launcher(const std::string& name, const Kernel& kernel) override {
    return std::make_unique<GlLauncher>(context_, limits_, programs_.find(name), kernel);
  }
  std::vector<std::byte> bytes() const override {
    const InContext current(context_);
    return programs_.bytes();
  }

 private:
  Context& context_;
  const Limits& limits_;
  Programs programs_;
};

class GlDevice final : public Device {
 public:
  explicit GlDevice(std::unique_ptr<Context> context) : context_(std::move(context)) {
    const InContext current(*context_);
    limits_ = limits_of_current_context();
  }

  const DeviceInfo& info() const override { return limits_.info; }
  std::string_view file_suffix() const override { return ".comp"; }
  std::string prelude() const override { return gles::prelude(); }
  std::string spell(const Kernel& kernel, std::string_view /*name*/) const override {
    return gles::spell(kernel);
  }

  std::unique_ptr<Binary> build(std::span<const Source> sources) override {
    const InContext current(*context_);
    auto binary = std::make_unique<GlBinary>(*context_, limits_);
    binary->programs().build(sources);
    return binary;
  }
  std::unique_ptr<Binary> restore(std::span<const Source> sources,
                                  std::span<const std::byte> bytes) override {
    const InContext current(*context_);
    auto binary = std::make_unique<GlBinary>(*context_, limits_);
    binary->programs().restore(sources, bytes);
    return binary;
  }
  std::unique_ptr<Memory> allocate(size_t bytes, MemoryUse use) override {
    return std::make_unique<GlMemory>(*context_, bytes, use);
  }
  void wait() override {
    const InContext current(*context_);
    gl().Finish();
    context_->check_for_reset();
    check("run the shaders");
  }
  bool is_lost() const override { return context_->is_lost(); }

  void enter() override { context_->enter(); }
  void leave() noexcept override { context_->leave(); }

 private:
  std::unique_ptr<Context> context_;
  Limits limits_;
};

}  // namespace

std::unique_ptr<Device> make_device(std::unique_ptr<Context> context) {
  return std::make_unique<GlDevice>(std::move(context));
}

}  // namespace onnxplan::gpu::gles
