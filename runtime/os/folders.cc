#include "runtime/os/folders.h"

#include <cstdlib>
#include <filesystem>

#include "runtime/base/error.h"

namespace onnxplan::os {

std::string cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return text("{}/onnxplan", cache);
  const char* home = std::getenv("HOME");
  return home != nullptr ? text("{}/.cache/onnxplan", home) : "";
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail(Fault::kSystem, "cannot make the folder '{}': {}", path, error.message());
}

bool exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

}  // namespace onnxplan::os
