#pragma once

#include <map>
#include <string>

#include "compiler/graph/graph.h"
#include "runtime/os/mapped_file.h"

namespace onnxplan::importer::file {

// The files beside a model that hold its weights. Each is mapped once, for as long as a constant uses it.
class ExternalData {
 public:
  explicit ExternalData(std::string model_path) : model_path_(std::move(model_path)) {}

  // `entries` are a tensor's: location, and optionally offset and length.
  compiler::Elements read(const std::map<std::string, std::string>& entries, ElementType element,
                          const Extents& extents);

 private:
  const std::shared_ptr<os::MappedFile>& open(const std::string& location);

  std::string model_path_;
  std::map<std::string, std::shared_ptr<os::MappedFile>> files_;
};

}  // namespace onnxplan::importer::file
