#pragma once

#include <string>

namespace onnxplan::tools {

// The table that --list-devices prints.
std::string describe_devices();

}  // namespace onnxplan::tools
