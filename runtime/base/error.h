#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "runtime/base/text.h"

namespace onnxplan {

enum class Fault : uint8_t {
  kInvalid,      // The model, plan or input is wrong.
  kUnsupported,  // It may be right, but this build or machine cannot run it.
  kLimit,        // It is past one of the stated limits.
  kSystem,       // The operating system refused.
  kCancelled,    // The caller asked a run to stop.
};

// The one error that code throws. It gathers context on its way up.
class Error : public std::exception {
 public:
  Error(Fault fault, std::string message) : fault_(fault), message_(std::move(message)) {}

  Fault fault() const { return fault_; }
  const char* what() const noexcept override { return message_.c_str(); }
  void add_context(std::string_view context);

 private:
  Fault fault_;
  std::string message_;
};

[[noreturn]] void throw_error(Fault fault, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Fault fault, FormatString<Args...> format,
                                                 const Args&... args) {
  throw_error(fault, format, fmt::make_format_args(printable(args)...));
}

template <class... Args>
[[noreturn]] void invalid(FormatString<Args...> format, const Args&... args) {
  fail<Args...>(Fault::kInvalid, format, args...);
}

template <class... Args>
[[noreturn]] void unsupported(FormatString<Args...> format, const Args&... args) {
  fail<Args...>(Fault::kUnsupported, format, args...);
}

// The arguments become text only on failure, so a check that holds allocates nothing.
template <class... Args>
void require(bool holds, FormatString<Args...> format, const Args&... args) {
  if (!holds) fail<Args...>(Fault::kInvalid, format, args...);
}

// Runs `work`, and puts what `describe` returns in front of any error from it.
decltype(auto) with_context(auto&& describe, auto&& work) {
  try {
    return work();
  } catch (Error& error) {
    error.add_context(describe());
    throw;
  }
}

}  // namespace onnxplan
