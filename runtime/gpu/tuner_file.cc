#include "runtime/gpu/tuner_file.h"

#include <charconv>

#include "runtime/os/atomic_file.h"
#include "runtime/os/folders.h"
#include "runtime/os/mapped_file.h"

namespace onnxplan::gpu {
namespace {

constexpr std::string_view kTitle = "onnxplan tuner file, version ";
constexpr int kVersion = 1;

std::vector<std::string> split(std::string_view whole, std::string_view separators) {
  std::vector<std::string> parts;
  while (!whole.empty()) {
    const size_t end = std::min(whole.find_first_of(separators), whole.size());
    if (end > 0) parts.emplace_back(whole.substr(0, end));
    whole.remove_prefix(std::min(end + 1, whole.size()));
  }
  return parts;
}

std::vector<std::string> lines_of(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const os::MappedFile file(path);
  std::string_view all(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  if (all.starts_with(kByteOrderMark)) all.remove_prefix(kByteOrderMark.size());
  return split(all, "\r\n");
}

std::optional<std::pair<std::string, Tuned>> parse(std::string_view line, std::string_view device) {
  const std::vector<std::string> fields = split(line, "\t");
  if (fields.size() < 4 || fields[0] != device) return std::nullopt;
  Tuned tuned{fields[2]};
  std::from_chars(fields[3].data(), fields[3].data() + fields[3].size(), tuned.tried);
  return std::pair(fields[1], tuned);
}

bool is_tuner_file(const std::vector<std::string>& lines) {
  return !lines.empty() && lines.front().starts_with(kTitle);
}

}  // namespace

TunedByProblem read_tuner_file(const std::string& path, std::string_view device) {
  const std::vector<std::string> lines = lines_of(path);
  require(lines.empty() || is_tuner_file(lines),
          "'{}' is not a tuner file: its first line should be \"{}{}\"", path, kTitle, kVersion);
  TunedByProblem tuned;
  for (const std::string& line : lines) {
    if (const auto entry = parse(line, device)) tuned[entry->first] = entry->second;
  }
  return tuned;
}

void update_tuner_file(const std::string& path, std::string_view device, const TunedByProblem& tuned) {
  std::vector<std::string> lines = os::exists(path) ? lines_of(path) : std::vector<std::string>();
  if (!is_tuner_file(lines)) lines = {text("{}{}", kTitle, kVersion)};
  std::string contents;
  for (const std::string& line : lines) {
    const auto entry = parse(line, device);
    if (!entry || !tuned.contains(entry->first)) contents += line + '\n';
  }
  for (const auto& [problem, best] : tuned)
    contents += text("{}\t{}\t{}\t{}\n", device, problem, best.variant, best.tried);
  os::AtomicFile file(path, os::AtomicFile::Purpose::kUpdate);
  file.append(std::as_bytes(std::span(contents)));
  file.commit();
}

}  // namespace onnxplan::gpu
