#include "tools/run/devices.h"

#include <functional>

#include "tools/console/table.h"
#include "tools/runner/api_calls.h"

namespace onnxplan::tools {
namespace {

std::string describe_target(std::string_view api, onnxplan_target target) {
  Table table(text("{} devices, for --target {}", api, onnxplan_target_name(target)),
              {{"#", Table::Align::kRight}, {"name"}, {"GPU"}, {"largest buffer"}, {"driver"}});
  size_t count = 0;
  for_each_item<onnxplan_device>(
      std::bind_front(onnxplan_list_devices, target), [&](const onnxplan_device& device) {
        table.add_row({text("{}", count++), device.name, device.is_gpu ? "yes" : "no",
                       byte_count(device.largest_buffer), device.driver});
      });
  return count == 0 ? text("This machine has no {} device.\n", api) : table.render();
}

}  // namespace

std::string describe_devices() {
  const std::string first = describe_target("OpenCL 1.2", ONNXPLAN_TARGET_CL);
  return text("{}\n{}", first, describe_target("OpenGL ES 3.1", ONNXPLAN_TARGET_GLES));
}

}  // namespace onnxplan::tools
