// Stands in for libFuzzer in an ordinary build: gives each file on the command line to the target.
#include <vector>

#include "runtime/os/mapped_file.h"
#include "tests/fuzz/target.h"

int main(int argc, char** argv) {
  for (char** path = argv + 1; path != argv + argc; ++path) {
    std::fprintf(stderr, "%s\n", *path);
    const onnxplan::os::MappedFile file(*path);
    // On the heap, where a sanitizer sees a read past the end.
    const std::vector<std::byte> copy(file.bytes().begin(), file.bytes().end());
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(copy.data()), copy.size());
  }
  std::printf("%d replayed\n", argc - 1);
}

// Only mutators call this, and a replay calls none.
size_t LLVMFuzzerMutate(uint8_t* /*data*/, size_t /*size*/, size_t /*max_size*/) { std::abort(); }
