#pragma once

#include <cstdint>

#include "runtime/base/text.h"

namespace onnxplan {

// The library never prints: what it has to say goes to the app's callback.
struct Log {
  enum class Level : uint8_t { kDebug, kWarning, kProgress };

  void (*callback)(void* user, Level level, const char* message) = nullptr;
  void* user = nullptr;
  Level threshold = Level::kWarning;

  bool wants(Level level) const { return callback != nullptr && level >= threshold; }

  template <class... Args>
  void write(Level level, FormatString<Args...> format, const Args&... args) const {
    if (wants(level)) callback(user, level, text<Args...>(format, args...).c_str());
  }
};

}  // namespace onnxplan
