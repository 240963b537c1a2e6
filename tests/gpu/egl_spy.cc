// Stands in for libEGL.so, which SPY_EGL names. While SPY_KILL is set, OpenGL ES reports a reset of the GPU.
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace {

// EGL's functions take at most five arguments, which are all integers or pointers.
using Word = intptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word);

void* real(const char* name) {
  static void* const library = dlopen(std::getenv("SPY_EGL"), RTLD_NOW);
  return dlsym(library, name);
}

unsigned reset_status() {
  constexpr unsigned kGuiltyContextReset = 0x8253;
  return std::getenv("SPY_KILL") != nullptr ? kGuiltyContextReset : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#define FORWARD(name)                                                                                \
  extern "C" [[gnu::visibility("default")]] Word egl##name(Word a, Word b, Word c, Word d, Word e) { \
    return reinterpret_cast<Function>(real("egl" #name))(a, b, c, d, e);                             \
  }
FORWARD(BindAPI)
FORWARD(ChooseConfig)
FORWARD(CreateContext)
FORWARD(DestroyContext)
FORWARD(GetCurrentContext)
FORWARD(GetCurrentDisplay)
FORWARD(GetCurrentSurface)
FORWARD(GetDisplay)
FORWARD(GetError)
FORWARD(Initialize)
FORWARD(MakeCurrent)
FORWARD(QueryAPI)
FORWARD(QueryString)

extern "C" [[gnu::visibility("default")]] void* eglGetProcAddress(const char* name) {
  if (std::strstr(name, "glGetGraphicsResetStatus") != nullptr) return reinterpret_cast<void*>(reset_status);
  return reinterpret_cast<void* (*)(const char*)>(real("eglGetProcAddress"))(name);
}
// NOLINTEND(readability-identifier-naming)
