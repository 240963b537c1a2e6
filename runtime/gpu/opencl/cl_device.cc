#include "runtime/gpu/opencl/cl_device.h"

#include <cstring>

#include "runtime/base/error.h"

namespace onnxplan::gpu::opencl {
namespace {

// Memory that the device shares with the host is mapped, so that the driver neither stages nor copies it.
class ClMemory final : public Memory {
 public:
  ClMemory(Owned<cl_mem> handle, cl_command_queue queue, bool is_shared)
      : handle_(std::move(handle)), queue_(queue), is_shared_(is_shared) {}

  void write(size_t offset, size_t bytes, const void* from) override {
    if (is_shared_)
      return unmap(std::memcpy(map(CL_MAP_WRITE_INVALIDATE_REGION, offset, bytes), from, bytes));
    check(cl().EnqueueWriteBuffer(queue_, handle(), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
          "copy to the device");
  }
  void read(size_t offset, size_t bytes, void* to) override {
    if (is_shared_) {
      void* mapped = map(CL_MAP_READ, offset, bytes);
      std::memcpy(to, mapped, bytes);
      return unmap(mapped);
    }
    check(cl().EnqueueReadBuffer(queue_, handle(), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
          "copy from the device");
  }
  cl_mem handle() const { return handle_.get(); }

 private:
  void* map(cl_map_flags flags, size_t offset, size_t bytes) const {
    cl_int status = CL_SUCCESS;
    void* mapped =
        cl().EnqueueMapBuffer(queue_, handle(), CL_TRUE, flags, offset, bytes, 0, nullptr, nullptr, &status);
    check(status, "map the device's memory");
    return mapped;
  }
  void unmap(void* mapped) const {
    check(cl().EnqueueUnmapMemObject(queue_, handle(), mapped, 0, nullptr, nullptr),
          "unmap the device's memory");
  }

  Owned<cl_mem> handle_;
  cl_command_queue queue_;
  bool is_shared_;
};

// A buffer is two arguments, itself and an offset, so no sub-buffer's alignment constrains the planner.
class ClLauncher final : public Launcher {
 public:
  ClLauncher(Owned<cl_kernel> handle, const Kernel& kernel, cl_device_id device, cl_command_queue queue)
      : kernel_(std::move(handle)),
        device_(device),
        queue_(queue),
        group_size_(static_cast<size_t>(kernel.group_size())),
        items_(static_cast<size_t>(kernel.groups()) * group_size_) {
    for (const Kernel::Buffer& buffer : kernel.buffers()) element_bytes_.push_back(size_of(buffer.element));
    size_t position = 2 * element_bytes_.size();
    for (const int32_t& number : kernel.numbers()) set(position++, sizeof number, &number);
  }

  int64_t max_group() const override {
    size_t size = 0;
    check(cl().GetKernelWorkGroupInfo(kernel_.get(), device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size,
                                      nullptr),
          "describe a kernel");
    return static_cast<int64_t>(size);
  }
  void set_buffers(std::span<const Range> buffers) override {
    for (size_t index = 0; index < buffers.size(); ++index) {
      cl_mem handle = static_cast<const ClMemory*>(buffers[index].memory)->handle();
      const auto first = static_cast<uint32_t>(buffers[index].offset / element_bytes_[index]);
      set(2 * index, sizeof(cl_mem), static_cast<const void*>(&handle));
      set(2 * index + 1, sizeof first, &first);
    }
  }
  void launch() override {
    check(cl().EnqueueNDRangeKernel(queue_, kernel_.get(), 1, nullptr, &items_, &group_size_, 0, nullptr,
                                    nullptr),
          "launch a kernel");
  }

 private:
  void set(size_t position, size_t bytes, const void* value) {
    check(cl().SetKernelArg(kernel_.get(), static_cast<cl_uint>(position), bytes, value), "set an argument");
  }

  Owned<cl_kernel> kernel_;
  cl_device_id device_;
  cl_command_queue queue_;
  size_t group_size_;
  size_t items_;
  std::vector<size_t> element_bytes_;
};

class ClBinary final : public Binary {
 public:
  ClBinary(Owned<cl_program> program, const FoundDevice& device, cl_command_queue queue)
      : program_(std::move(program)), device_(device.id), queue_(queue) {
    // Drivers would print warnings, and a quotient that is an ulp short would spoil a Floor after it.
    const char* options = device.extras.exact_division ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    const cl_int status = cl().BuildProgram(program_.get(), 1, &device_, options, nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE)
      unsupported("OpenCL could not build the kernels: {}", build_log());
    check(status, "build the kernels");
  }

  std::unique_ptr<Launcher> launcher(const std::string& name, const Kernel& kernel) override {
    return std::make_unique<ClLauncher>(
        create("find a kernel", cl().CreateKernel, program_.get(), name.c_str()), kernel, device_, queue_);
  }

  std::vector<std::byte> bytes() const override {
    size_t size = 0;
    check(cl().GetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
          "measure a binary");
    std::vector<std::byte> binary(size);
    std::byte* to = binary.data();
    check(
        cl().GetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof to, static_cast<void*>(&to), nullptr),
        "read a binary");
    return binary;
  }

 private:
  std::string build_log() const {
    constexpr size_t kShown = 2000;
    size_t size = 0;
    check(cl().GetProgramBuildInfo(program_.get(), device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size),
          "read a failed build's log");
    std::string log(size, '\0');
    check(cl().GetProgramBuildInfo(program_.get(), device_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr),
          "read a failed build's log");
    return log.substr(0, std::min(log.find('\0'), kShown));
  }

  Owned<cl_program> program_;
  cl_device_id device_;
  cl_command_queue queue_;
};

class ClDevice final : public Device {
 public:
  explicit ClDevice(FoundDevice found) : found_(std::move(found)) {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(found_.platform), 0};
    context_ = create("open the device", cl().CreateContext, properties, 1U, &found_.id, nullptr, nullptr);
    queue_ = create("make a queue", cl().CreateCommandQueue, context_.get(), found_.id, 0U);
  }
  // A run that failed may have left launches behind.
  ~ClDevice() override { cl().Finish(queue_.get()); }

  const DeviceInfo& info() const override { return found_.info; }
  std::string_view file_suffix() const override { return ".cl"; }
  std::string prelude() const override { return opencl::prelude(found_.extras); }
  std::string spell(const Kernel& kernel, std::string_view name) const override {
    return opencl::spell(kernel, name, found_.extras);
  }
  bool drop_vendor_paths() override {
    const bool had_any = found_.extras.half_arithmetic || found_.extras.arm_dot || found_.extras.ptx;
    found_.extras = {.exact_division = found_.extras.exact_division};
    found_.info.has_half_arithmetic = found_.info.has_matrix_units = false;
    return had_any;
  }

  std::unique_ptr<Binary> build(std::span<const Source> sources) override {
    std::string source = prelude();
    for (const Source& kernel : sources) source += kernel.text;
    const char* start = source.c_str();
    return finish(create("take source", cl().CreateProgramWithSource, context_.get(), 1U, &start, nullptr));
  }
  std::unique_ptr<Binary> restore(std::span<const Source> /*sources*/,
                                  std::span<const std::byte> bytes) override {
    const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
    const size_t size = bytes.size();
    return finish(create("take a binary", cl().CreateProgramWithBinary, context_.get(), 1U, &found_.id, &size,
                         &start, nullptr));
  }
  std::unique_ptr<Memory> allocate(size_t bytes, MemoryUse use) override {
    const cl_mem_flags flags = (use == MemoryUse::kArena ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY) |
                               (found_.shares_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
    return std::make_unique<ClMemory>(create(text("allocate {}", byte_count(bytes)), cl().CreateBuffer,
                                             context_.get(), flags, bytes, nullptr),
                                      queue_.get(), found_.shares_memory);
  }
  void wait() override { check(cl().Finish(queue_.get()), "finish its work"); }

 private:
  std::unique_ptr<Binary> finish(Owned<cl_program> program) {
    return std::make_unique<ClBinary>(std::move(program), found_, queue_.get());
  }

  FoundDevice found_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
};

}  // namespace

std::unique_ptr<Device> make_device(const FoundDevice& found) { return std::make_unique<ClDevice>(found); }

}  // namespace onnxplan::gpu::opencl
