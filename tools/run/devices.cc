#include "tools/run/devices.h"

#include "runtime/base/text.h"
#include "runtime/gpu/gles/devices.h"
#include "runtime/gpu/opencl/devices.h"
#include "tools/console/table.h"

namespace onnxplan::tools {

namespace {

std::string describe(const std::string& api, std::string_view target,
                     const std::vector<gpu::DeviceInfo>& devices) {
  if (devices.empty()) return text("This machine has no {} device.\n", api);
  Table table(text("{} devices, for --target {}", api, target),
              {{"#", Table::Align::kRight}, {"name"}, {"GPU"}, {"largest buffer"}, {"driver"}});
  for (size_t index = 0; index < devices.size(); ++index) {
    const gpu::DeviceInfo& device = devices[index];
    table.add_row({text("{}", index), device.name, device.is_gpu ? "yes" : "no",
                   byte_count(device.max_allocation), device.driver});
  }
  return table.render();
}

}  // namespace

std::string describe_devices() {
  const std::string first = describe("OpenCL 1.2", "cl", gpu::opencl::list_devices());
  return text("{}\n{}", first, describe("OpenGL ES 3.1", "gles", gpu::gles::list_devices()));
}

}  // namespace onnxplan::tools
