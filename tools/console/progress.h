#pragma once

#include <string>

namespace onnxplan::tools {

// A bar on stderr, which it erases when it ends. Where that is no terminal, it draws nothing.
class ProgressBar {
 public:
  ProgressBar(std::string title, size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  static bool is_visible();
  // Makes way for a message. The bar comes back as it advances.
  static void clear_line();
  void advance();

 private:
  void draw() const;

  std::string title_;
  size_t total_;
  size_t done_ = 0;
};

}  // namespace onnxplan::tools
