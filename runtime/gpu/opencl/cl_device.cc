#include "runtime/gpu/opencl/cl_device.h"

#include "runtime/base/error.h"
#include "runtime/gpu/opencl/dialect.h"

namespace onnxplan::gpu::opencl {
namespace {

class ClMemory final : public Memory {
 public:
  ClMemory(Owned<cl_mem> handle, cl_command_queue queue) : handle_(std::move(handle)), queue_(queue) {}

  void write(size_t offset, size_t bytes, const void* from) override {
    check(cl().EnqueueWriteBuffer(queue_, handle(), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
          "copy to the device");
  }
  void read(size_t offset, size_t bytes, void* to) override {
    check(cl().EnqueueReadBuffer(queue_, handle(), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
          "copy from the device");
  }
  cl_mem handle() const { return handle_.get(); }

 private:
  Owned<cl_mem> handle_;
  cl_command_queue queue_;
};

// A buffer is two arguments, itself and an offset, so no sub-buffer's alignment constrains the planner.
class ClLauncher final : public Launcher {
 public:
  ClLauncher(Owned<cl_kernel> kernel, cl_device_id device, cl_command_queue queue)
      : kernel_(std::move(kernel)), device_(device), queue_(queue) {}

  int64_t max_group() const override {
    size_t size = 0;
    check(cl().GetKernelWorkGroupInfo(kernel_.get(), device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size,
                                      nullptr),
          "describe a kernel");
    return static_cast<int64_t>(size);
  }
  void set_buffer(size_t index, const Memory& memory, uint32_t first_element) override {
    cl_mem handle = static_cast<const ClMemory&>(memory).handle();
    set(2 * index, sizeof(cl_mem), static_cast<const void*>(&handle));
    set(2 * index + 1, sizeof first_element, &first_element);
  }
  void set_numbers(size_t buffer_count, std::span<const int32_t> numbers) override {
    size_t position = 2 * buffer_count;
    for (const int32_t& number : numbers) set(position++, sizeof number, &number);
  }
  void launch(int64_t groups, int64_t group_size) override {
    const auto local = static_cast<size_t>(group_size);
    const auto global = static_cast<size_t>(groups * group_size);
    check(cl().EnqueueNDRangeKernel(queue_, kernel_.get(), 1, nullptr, &global, &local, 0, nullptr, nullptr),
          "launch a kernel");
  }

 private:
  void set(size_t position, size_t bytes, const void* value) {
    check(cl().SetKernelArg(kernel_.get(), static_cast<cl_uint>(position), bytes, value), "set an argument");
  }

  Owned<cl_kernel> kernel_;
  cl_device_id device_;
  cl_command_queue queue_;
};

class ClBinary final : public Binary {
 public:
  ClBinary(Owned<cl_program> program, const FoundDevice& device, cl_command_queue queue)
      : program_(std::move(program)), device_(device.id), queue_(queue) {
    // Drivers would print warnings, and a quotient that is an ulp short would spoil a Floor after it.
    const char* options = device.can_divide_exactly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    const cl_int status = cl().BuildProgram(program_.get(), 1, &device_, options, nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE)
      unsupported("OpenCL could not build the kernels: {}", build_log());
    check(status, "build the kernels");
  }

  std::unique_ptr<Launcher> launcher(const std::string& name) override {
    return std::make_unique<ClLauncher>(
        create("find a kernel", cl().CreateKernel, program_.get(), name.c_str()), device_, queue_);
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
  std::string prelude() const override { return opencl::prelude(); }
  std::string spell(const Kernel& kernel, std::string_view name) const override {
    return opencl::spell(kernel, name);
  }

  std::unique_ptr<Binary> build(const std::string& source) override {
    const char* start = source.c_str();
    return finish(create("take source", cl().CreateProgramWithSource, context_.get(), 1U, &start, nullptr));
  }
  std::unique_ptr<Binary> restore(std::span<const std::byte> bytes) override {
    const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
    const size_t size = bytes.size();
    return finish(create("take a binary", cl().CreateProgramWithBinary, context_.get(), 1U, &found_.id, &size,
                         &start, nullptr));
  }
  std::unique_ptr<Memory> allocate(size_t bytes) override {
    const cl_mem_flags flags = CL_MEM_READ_WRITE;
    return std::make_unique<ClMemory>(create(text("allocate {}", byte_count(bytes)), cl().CreateBuffer,
                                             context_.get(), flags, bytes, nullptr),
                                      queue_.get());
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
