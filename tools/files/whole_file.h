#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "runtime/base/error.h"
#include "runtime/os/mapped_file.h"

namespace onnxplan::tools {

inline std::string_view contents_of(const os::MappedFile& file) {
  return {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()};
}

// Runs `work`, and names the file in any error from it.
auto while_reading(const std::string& path, const auto& work) {
  return with_context([&] { return text("cannot read {}", path); }, work);
}

// Returns what `decode` makes of the file's bytes, which it must not keep.
auto decode_file(const std::string& path, const auto& decode) {
  const os::MappedFile file(path);
  return while_reading(path, [&] { return decode(contents_of(file)); });
}

// Whether the path is "-", or leads to the pipe or file that stdout goes to.
bool is_stdout(const std::string& path);

// Writes the parts one after another: whole or not at all, unless they go to stdout.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts);

// What follows the last dot of a file's name, in lower case.
std::string extension_of(std::string_view name);
// Whether that is one of these.
bool has_extension(std::string_view name, std::initializer_list<std::string_view> extensions);

}  // namespace onnxplan::tools
