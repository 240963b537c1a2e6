#pragma once

#include <string>

namespace onnxplan::os {

// Hears of each file before it is mapped or replaced, and may refuse by throwing. The commands set one as
// they start. The libraries never do, since an app may save where it likes.
struct FileWatcher {
  void (*on_read)(const std::string& path) = nullptr;
  void (*on_replace)(const std::string& path) = nullptr;
};

inline FileWatcher file_watcher;

}  // namespace onnxplan::os
