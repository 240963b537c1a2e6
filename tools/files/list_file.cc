#include "tools/files/list_file.h"

#include <algorithm>

#include "runtime/base/error.h"
#include "runtime/os/mapped_file.h"

namespace onnxplan::tools {

std::vector<ListLine> read_list(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kSpaces = " \t";
  const os::MappedFile file(path);
  std::string_view rest(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  require(rest.find('\0') == std::string_view::npos,
          "cannot read {} as a list of files: it is binary or UTF-16, and a list is UTF-8 text", path);
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());

  std::vector<ListLine> lines;
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest.size()));
    const size_t first = line.find_first_not_of(kSpaces);
    if (first == std::string_view::npos) continue;
    lines.push_back({number, std::string(line.substr(first, line.find_last_not_of(kSpaces) + 1 - first))});
  }
  return lines;
}

}  // namespace onnxplan::tools
