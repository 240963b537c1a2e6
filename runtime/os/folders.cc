#include "runtime/os/folders.h"

#include <cstdlib>
#include <filesystem>
#include <map>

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

void touch(const std::string& path) {
  std::error_code error;
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), error);
}

void trim_folder(const std::string& path, size_t most_bytes) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (fs::directory_iterator entry(path, error); entry != fs::directory_iterator(); entry.increment(error))
    newest_first.emplace(entry->last_write_time(error), entry->path());
  size_t total = 0;
  for (const auto& [time, file] : newest_first) {
    const size_t bytes = fs::file_size(file, error);
    if (error) continue;
    total += bytes;
    if (total > most_bytes) fs::remove(file, error);
  }
}

}  // namespace onnxplan::os
