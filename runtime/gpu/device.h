#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

// All that the GPU back end knows of a driver and its language. Failures throw.
namespace onnxplan::gpu {

class Kernel;

struct DeviceInfo {
  std::string name;
  std::string driver;  // With its version.
  bool is_gpu = false;
  bool has_int64 = false;
  bool has_local_memory = false;  // In hardware. Without it, local arrays work but save no time.
  int64_t units = 1;
  int64_t max_group = 1;  // Items in a work-group.
  int64_t local_bytes = 0;
  size_t max_allocation = 0;
};

class Memory {
 public:
  virtual ~Memory() = default;
  // Both wait for earlier launches, and return when the copy is done.
  virtual void write(size_t offset, size_t bytes, const void* from) = 0;
  virtual void read(size_t offset, size_t bytes, void* to) = 0;
};

// One kernel of a binary, with arguments of its own. Buffers and numbers are counted as Kernel lists them.
class Launcher {
 public:
  virtual ~Launcher() = default;
  virtual int64_t max_group()
      const = 0;  // A kernel that needs many registers may get less than the device's.
  virtual void set_buffer(size_t index, const Memory& memory, uint32_t first_element) = 0;
  virtual void set_numbers(size_t buffer_count, std::span<const int32_t> numbers) = 0;
  // Returns at once. Launches run in order.
  virtual void launch(int64_t groups, int64_t group_size) = 0;
};

// Kernels that were built together.
class Binary {
 public:
  virtual ~Binary() = default;
  virtual std::unique_ptr<Launcher> launcher(const std::string& name) = 0;
  virtual std::vector<std::byte> bytes() const = 0;
};

// It outlives whatever it makes.
class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  // A source file is the prelude and then any number of kernels.
  virtual std::string_view file_suffix() const = 0;
  virtual std::string prelude() const = 0;
  virtual std::string spell(const Kernel& kernel, std::string_view name) const = 0;

  virtual std::unique_ptr<Binary> build(const std::string& source) = 0;
  virtual std::unique_ptr<Binary> restore(std::span<const std::byte> bytes) = 0;
  virtual std::unique_ptr<Memory> allocate(size_t bytes) = 0;
  virtual void wait() = 0;
};

}  // namespace onnxplan::gpu
