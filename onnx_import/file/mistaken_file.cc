#include "onnx_import/file/mistaken_file.h"

#include "runtime/base/error.h"

namespace onnxplan::importer::file {
namespace {

struct Lookalike {
  size_t offset;
  std::string_view magic;
  std::string_view description;
};

constexpr Lookalike kLookalikes[] = {
    {0, "version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the model"},
    {0, "<", "a web page or other markup, perhaps from a failed download"},
    {0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint; unpack it, or export it to ONNX"},
    {0, "\x1f\x8b", "a gzip archive; unpack it first"},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX"},
    {4, "ORTM", "in ONNX Runtime's own format; use the .onnx file that it was made from"},
};

// Writers start with the IR version, which is field 1 and a number.
constexpr char kIrVersionTag = 1 << 3;

}  // namespace

void refuse_mistaken_file(std::string_view bytes) {
  require(!bytes.empty(), "the file is empty");
  for (const auto& [offset, magic, description] : kLookalikes) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(magic)) {
      invalid("the file is not an ONNX model: it is {}", description);
    }
  }
  require(bytes.front() == kIrVersionTag, "the file is not an ONNX model");
  invalid("the file starts like an ONNX model, but is truncated or damaged");
}

}  // namespace onnxplan::importer::file
