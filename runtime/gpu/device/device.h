#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/os/float_mode.h"

// All that the GPU back end knows of a driver and its language. Failures throw.
namespace onnxplan::gpu {

class Kernel;

struct DeviceInfo {
  std::string name;
  std::string driver;  // With its version.
  bool is_gpu = false;
  bool has_int64 = false;
  bool has_local_memory = false;  // In hardware. Without it, local arrays work but save no time.
  bool runs_halves = false;       // The steps of an f16 plan keep their values in f16.
  bool has_half_arithmetic = false;
  bool has_matrix_units = false;
  int64_t units = 1;
  int64_t max_group = 1;  // Items in a work-group.
  int64_t local_bytes = 0;
  size_t max_allocation = 0;
  size_t max_block = 0;              // The most bytes that a kernel can reach in one piece.
  size_t max_blocks = SIZE_MAX;      // And how many such pieces.
  int64_t longest_loop = INT64_MAX;  // Rounds of all an item's loops together.
};

// Whether ONNXPLAN_GPU_LIMITS=minimum asks devices to keep back what their standard does not guarantee.
bool wants_minimum_limits();

// Opens NAME.VERSION, or else plain NAME, as vendors' board images have it. Null if neither loads.
void* open_driver(const char* name, int version);

enum class MemoryUse : uint8_t {
  kConstants,  // The host writes it once, and kernels only read it.
  kArena,
};

class Memory {
 public:
  virtual ~Memory() = default;
  // Both come after earlier launches, and return when the host's memory is no longer needed.
  virtual void write(size_t offset, size_t bytes, const void* from) = 0;
  virtual void read(size_t offset, size_t bytes, void* to) = 0;
};

// What one of a kernel's buffers covers.
struct Range {
  const Memory* memory = nullptr;
  size_t offset = 0;
  size_t bytes = 0;
};

// One kernel of a binary, with its numbers and its grid.
class Launcher {
 public:
  virtual ~Launcher() = default;
  // A kernel that needs many registers may get less than the device's.
  virtual int64_t max_group() const = 0;
  // In the kernel's order. Bundled buffers lie in one Memory, which holds nothing else.
  virtual void set_buffers(std::span<const Range> buffers) = 0;
  // Returns at once. Launches run in order.
  virtual void launch() = 0;
};

// Kernels that were built together. It outlives its launchers.
class Binary {
 public:
  virtual ~Binary() = default;
  virtual std::unique_ptr<Launcher> launcher(const std::string& name, const Kernel& kernel) = 0;
  virtual std::vector<std::byte> bytes() const = 0;
};

struct Source {
  std::string name;
  std::string text;  // Without the prelude.
};

// It outlives whatever it makes.
class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  virtual std::string_view file_suffix() const = 0;
  virtual std::string prelude() const = 0;
  virtual std::string spell(const Kernel& kernel, std::string_view name) const = 0;
  // Gives up all but the portable ways, after a build has failed. False if it used no others.
  virtual bool drop_vendor_paths() { return false; }

  virtual std::unique_ptr<Binary> build(std::span<const Source> sources) = 0;
  // From the bytes of a binary of these same sources.
  virtual std::unique_ptr<Binary> restore(std::span<const Source> sources,
                                          std::span<const std::byte> bytes) = 0;
  virtual std::unique_ptr<Memory> allocate(size_t bytes, MemoryUse use) = 0;
  // It fails if the driver has killed any launch, as does a read.
  virtual void wait() = 0;
  // After such a failure, nothing that the device holds can be trusted, and it must be opened again.
  virtual bool is_lost() const = 0;

  // A driver with a current context borrows the thread for each call, or once for all that lie between these.
  virtual void enter() {}
  virtual void leave() noexcept {}
};

// Surrounds all work with a device, so that the thread is left as it was found. Null does nothing. Drivers
// change the floating-point mode as they load, build and run, and their compilers expect no traps.
class Entered {
 public:
  explicit Entered(Device* device) : device_(device) {
    if (device_ == nullptr) return;
    mode_.emplace();
    device_->enter();
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() {
    if (device_ != nullptr) device_->leave();
  }

 private:
  Device* device_;
  std::optional<os::WholeFloatMode> mode_;
};

}  // namespace onnxplan::gpu
