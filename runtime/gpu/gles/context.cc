#include "runtime/gpu/gles/context.h"

#include "runtime/base/error.h"

namespace onnxplan::gpu::gles {

std::unique_ptr<Context> Context::create(EGLDisplay display) {
  if (display == EGL_NO_DISPLAY || egl().Initialize(display, nullptr, nullptr) == EGL_FALSE) return nullptr;
  const char* extensions = egl().QueryString(display, EGL_EXTENSIONS);
  if (extensions == nullptr ||
      std::string_view(extensions).find("EGL_KHR_surfaceless_context") == std::string_view::npos) {
    return nullptr;
  }
  constexpr EGLint kNeeds[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  if (egl().ChooseConfig(display, kNeeds, &config, 1, &count) == EGL_FALSE || count == 0) return nullptr;

  constexpr EGLint kVersion[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
  const EGLenum api = egl().QueryAPI();
  egl().BindAPI(EGL_OPENGL_ES_API);
  EGLContext context = egl().CreateContext(display, config, EGL_NO_CONTEXT, kVersion);
  egl().BindAPI(api);
  return std::unique_ptr<Context>(context != EGL_NO_CONTEXT ? new Context(display, context) : nullptr);
}

Context::~Context() { egl().DestroyContext(display_, context_); }

void Context::enter() {
  if (depth_ == 0) {
    // EGL answers for the bound API, and the context to put back is the one that ours displaces.
    const EGLenum api = egl().QueryAPI();
    egl().BindAPI(EGL_OPENGL_ES_API);
    before_ = {api, egl().GetCurrentDisplay(), egl().GetCurrentSurface(EGL_DRAW),
               egl().GetCurrentSurface(EGL_READ), egl().GetCurrentContext()};
    if (egl().MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_FALSE) {
      const EGLint error = egl().GetError();
      egl().BindAPI(before_.api);
      fail(Fault::kSystem, "EGL could not make the context current (error {:#x})", error);
    }
  }
  ++depth_;
}

void Context::leave() noexcept {
  if (--depth_ > 0) return;
  egl().MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  egl().BindAPI(before_.api);
  if (before_.context != EGL_NO_CONTEXT)
    egl().MakeCurrent(before_.display, before_.draw, before_.read, before_.context);
}

void Context::delete_discarded() {
  gl().DeleteBuffers(static_cast<GLsizei>(dead_buffers_.size()), dead_buffers_.data());
  for (const GLuint program : dead_programs_) gl().DeleteProgram(program);
  dead_buffers_.clear();
  dead_programs_.clear();
}

}  // namespace onnxplan::gpu::gles
