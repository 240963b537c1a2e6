#pragma once

#include "tools/data_sets/class_names.h"
#include "tools/data_sets/list_file.h"

namespace onnxplan::tools {

struct LabelledFile {
  size_t line = 0;
  std::string file;
  size_t label = 0;
};

// The "picture label" lines of a list, one at a time. It borrows the bytes and the names.
class ValidationList {
 public:
  ValidationList(std::string_view bytes, const ClassNames& classes) : lines_(bytes), classes_(classes) {}

  // Fails on a line that is no entry, unless it is a comment or a header above them all.
  std::optional<LabelledFile> next();

  // The lines above the first entry that were neither blank nor comments. One might be a mistyped entry.
  size_t title_count() const { return title_count_; }
  std::string_view last_title() const { return last_title_; }

 private:
  std::optional<LabelledFile> parse(std::string_view line) const;

  ListLines lines_;
  const ClassNames& classes_;
  bool has_begun_ = false;
  size_t title_count_ = 0;
  std::string_view last_title_;
};

}  // namespace onnxplan::tools
