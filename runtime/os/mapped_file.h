#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace onnxplan::os {

// A whole file, mapped read-only. Errors name the path and the system's reason.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }
  // Gives the memory behind a part back to the system. It stays readable.
  void evict(std::span<const std::byte> part) const;

 private:
  std::span<const std::byte> bytes_;
};

}  // namespace onnxplan::os
