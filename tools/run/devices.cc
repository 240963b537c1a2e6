#include "tools/run/devices.h"

#include "runtime/base/text.h"
#include "runtime/gpu/opencl/devices.h"
#include "tools/console/table.h"

namespace onnxplan::tools {

std::string describe_devices() {
  const std::vector<gpu::DeviceInfo> devices = gpu::opencl::list_devices();
  if (devices.empty()) return "This machine has no OpenCL 1.2 device.\n";
  Table table("OpenCL devices",
              {{"#", Table::Align::kRight}, {"name"}, {"GPU"}, {"largest buffer"}, {"driver"}});
  for (size_t index = 0; index < devices.size(); ++index) {
    const gpu::DeviceInfo& device = devices[index];
    table.add_row({text("{}", index), device.name, device.is_gpu ? "yes" : "no",
                   byte_count(device.max_allocation), device.driver});
  }
  return table.render();
}

}  // namespace onnxplan::tools
