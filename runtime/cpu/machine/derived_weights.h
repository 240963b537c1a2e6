#pragma once

#include <string>
#include <vector>

#include "runtime/base/buffer.h"
#include "runtime/exec/prepared_step.h"

namespace onnxplan::cpu {

// Other forms of a plan's constants. Each is made once, serves every input shape, and lives as long as the
// executor. All of these take constants only.
class DerivedWeights {
 public:
  // The plan's own bytes if they already have that form.
  const void* plain(const PreparedValue& constant);
  const void* packed(const PreparedValue& constant, Packing packing);

  // `form` names the layout; fill(memory) writes it on first use.
  template <class Fill>
  const void* derive(const PreparedValue& constant, std::string_view form, size_t bytes, const Fill& fill) {
    if (const void* found = find(constant, form)) return found;
    Buffer memory(bytes);
    fill(static_cast<void*>(memory.data()));
    return keep(constant, form, std::move(memory));
  }

  DerivedWeights();
  ~DerivedWeights();

 private:
  const void* find(const PreparedValue& constant, std::string_view form) const;
  const void* keep(const PreparedValue& constant, std::string_view form, Buffer memory);

  struct Forms;
  std::unique_ptr<Forms> forms_;
};

}  // namespace onnxplan::cpu
