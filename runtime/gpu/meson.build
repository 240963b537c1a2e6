runtime_sources += files(
  'bound_launches.cc',
  'device.cc',
  'device_memory.cc',
  'gpu_backend.cc',
  'kernel_store.cc',
  'lowerings/attention.cc',
  'lowerings/chain.cc',
  'lowerings/copies.cc',
  'lowerings/gathers.cc',
  'lowerings/half_kernels.cc',
  'lowerings/image_window.cc',
  'lowerings/layers.cc',
  'lowerings/lowerings.cc',
  'lowerings/matmul.cc',
  'lowerings/normalizations.cc',
  'lowerings/reductions.cc',
  'lowerings/resize.cc',
  'lowerings/windows.cc',
  'opencl/api.cc',
  'opencl/cl_device.cc',
  'opencl/devices.cc',
  'opencl/dialect.cc',
  'opencl/memory.cc',
  'opencl/queue.cc',
  'placed_call.cc',
  'range_notes.cc',
  'recipe.cc',
  'transfers.cc',
  'tuner.cc',
  'tuner_file.cc',
  'writer/formulas.cc',
  'writer/integer_formulas.cc',
  'writer/integer_layer.cc',
  'writer/kernel.cc',
  'writer/lane.cc',
  'writer/lines.cc',
  'writer/product.cc',
  'writer/size.cc',
  'writer/tail.cc',
  'writer/tiles.cc',
)

# Only the headers are needed: the library is opened when a program asks for the target.
has_gles = (cpp.has_header('EGL/egl.h', required: get_option('gles')) and
            cpp.has_header('GLES3/gl31.h', required: get_option('gles')))
if has_gles
  runtime_sources += files(
    'gles/api.cc',
    'gles/context.cc',
    'gles/devices.cc',
    'gles/dialect.cc',
    'gles/gl_device.cc',
    'gles/limits.cc',
    'gles/memory.cc',
    'gles/programs.cc',
    'gles/rewriting.cc',
  )
else
  runtime_sources += files('gles/no_devices.cc')
endif
