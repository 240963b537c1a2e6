#include "runtime/base/error.h"

namespace onnxplan {

void Error::add_context(std::string_view context) { message_ = text("{}: {}", context, message_); }

void throw_error(Fault fault, fmt::string_view format, fmt::format_args args) {
  throw Error(fault, text_from(format, args));
}

}  // namespace onnxplan
