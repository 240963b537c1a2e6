#include "onnx_import/file/data_location.h"

#include <algorithm>
#include <filesystem>

#include "runtime/base/error.h"

namespace onnxplan::importer::file {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;  // As in Linux.

// With every link resolved. Empty if there is no such file.
fs::path real(const fs::path& path) {
  std::error_code missing;
  return fs::canonical(path.empty() ? "." : path, missing);
}

bool is_within(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

// Hugging Face links each file of a snapshot into CACHE/REPOSITORY/blobs. Large ones go on from there to
// CACHE/blobs, which all repositories share.
bool is_in_store(const fs::path& data, const fs::path& blobs) {
  return blobs.filename() == "blobs" &&
         (data.parent_path() == blobs || is_within(data, blobs.parent_path().parent_path() / "blobs"));
}

bool belongs_to(fs::path model, const fs::path& relative, const fs::path& data) {
  if (is_within(data, real(model.parent_path()))) return true;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(model, is_no_link);
    if (is_no_link) break;
    model = model.parent_path() / target;
    const fs::path folder = real(model.parent_path());
    if (data == folder / relative || is_in_store(data, folder)) return true;
  }
  return false;
}

}  // namespace

std::string locate_data(const std::string& model_path, const std::string& location) {
  require(!location.empty() && location.find('\0') == std::string::npos,
          "its external data has no file name");
  const fs::path relative = fs::path(location).lexically_normal();
  require(!relative.has_root_path() && *relative.begin() != "..",
          "its external data '{}' lies outside the model's folder, which is not allowed", location);
  const fs::path spelled = fs::path(model_path).parent_path() / relative;
  std::error_code error;
  const fs::path data = fs::canonical(spelled, error);
  if (error) fail(Fault::kSystem, "external data: cannot open {}: {}", spelled.native(), error.message());
  require(
      belongs_to(model_path, relative, data),
      "its external data '{}' is a link to {}, outside the model's folder, which is not allowed; if that is "
      "the right file, copy it into the folder",
      location, data.native());
  return data;
}

}  // namespace onnxplan::importer::file
