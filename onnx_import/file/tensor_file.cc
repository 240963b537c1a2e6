#include "onnx_import/file/tensor_file.h"

#include <onnx/onnx_pb.h>

#include "onnx_import/file/constant_reader.h"
#include "runtime/os/mapped_file.h"

namespace onnxplan::importer::file {

Constant read_tensor(const std::string& path, const Limits& limits) {
  const os::MappedFile file(path);
  const std::span<const std::byte> bytes = file.bytes();
  const auto read = [&] {
    onnx::TensorProto proto;
    require(bytes.size() <= INT32_MAX && proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
                proto.has_data_type(),
            "it holds no ONNX tensor");
    Constant tensor = ConstantReader(path, limits).read(proto);
    if (tensor.problem) std::rethrow_exception(tensor.problem);
    return tensor;
  };
  return with_context([&] { return text("cannot read {}", path); }, read);
}

}  // namespace onnxplan::importer::file
