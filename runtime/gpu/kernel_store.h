#pragma once

#include <unordered_map>

#include "runtime/base/log.h"
#include "runtime/gpu/launches.h"

namespace onnxplan::gpu {

// Builds each distinct kernel once. Binaries are kept on disk by device, driver and source.
class KernelStore {
 public:
  KernelStore(Device& device, std::string dump_folder, const Log& log);

  // Builds the kernels that are new, all as one program.
  void build(std::span<const Launches> calls);
  // The kernel must have been built.
  std::unique_ptr<Launcher> launcher(const Kernel& kernel);

 private:
  std::string name_of(const Kernel& kernel) const;
  std::unique_ptr<Binary> load_or_build(const std::string& source, size_t kernel_count);
  void dump(const std::string& name, const std::string& source) const;

  Device& device_;
  std::string dump_folder_;
  Log log_;
  std::unordered_map<std::string, std::shared_ptr<Binary>> binaries_;
};

}  // namespace onnxplan::gpu
