#include "tools/files/whole_file.h"

#include <algorithm>

#include "runtime/os/atomic_file.h"
#include "tools/files/words.h"

namespace onnxplan::tools {

void write_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  os::AtomicFile file(path);
  for (const std::string_view part : parts) file.append(std::as_bytes(std::span(part)));
  file.commit();
}

bool has_extension(std::string_view name, std::initializer_list<std::string_view> extensions) {
  constexpr size_t kLongest = 8;
  const std::string end = lower_case(name.substr(name.size() - std::min(name.size(), kLongest)));
  const size_t dot = end.rfind('.');
  return dot != std::string::npos &&
         std::ranges::count(extensions, std::string_view(end).substr(dot + 1)) > 0;
}

}  // namespace onnxplan::tools
