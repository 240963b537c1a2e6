// The .npy reader.
#include "runtime/plan/header.h"
#include "tests/fuzz/target.h"
#include "tools/arrays/npy.h"

using namespace onnxplan;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::succeeds([&] {
    const tools::Array array = tools::decode_npy(fuzz::text_of(data, size));
    fuzz::insist(array.bytes() < size, "an array is smaller than its file");
    const tools::Array wide = tools::converted(array, ElementType::kF64);
    checksum({wide.address(0), wide.bytes()});  // Reads every byte.
  });
  return 0;
}
