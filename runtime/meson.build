runtime_sources = files(
  'base/buffer.cc',
  'base/checked_math.cc',
  'base/error.cc',
  'base/memory_tally.cc',
  'base/per_axis.cc',
  'base/scratch.cc',
  'base/text.cc',
  'exec/arena.cc',
  'exec/arena_layout.cc',
  'exec/backends.cc',
  'exec/batch_groups.cc',
  'exec/call.cc',
  'exec/engine.cc',
  'exec/executor.cc',
  'exec/first_shapes.cc',
  'exec/image_steps.cc',
  'exec/if_step.cc',
  'exec/lone_step.cc',
  'exec/loop_step.cc',
  'exec/memory_planner.cc',
  'exec/precision.cc',
  'exec/program_runner.cc',
  'exec/resolve_steps.cc',
  'exec/segment.cc',
  'exec/sized_step.cc',
  'exec/states.cc',
  'os/atomic_file.cc',
  'os/cpu_quota.cc',
  'os/float_mode.cc',
  'os/folders.cc',
  'os/mapped_file.cc',
  'os/private_files.cc',
  'os/process.cc',
  'os/processor.cc',
  'os/shared_library.cc',
  'tensor/dim.cc',
  'tensor/element_type.cc',
  'tensor/quantization.cc',
  'tensor/size_limit.cc',
  'tensor/strides.cc',
  'tensor/tensor_type.cc',
)
subdir('ops')
subdir('plan')
subdir('cpu')
subdir('gpu')

runtime_system_deps = [dependency('threads'), cpp.find_library('dl', required: false)]
# Integer steps must round alike everywhere, so no multiply and add may become one instruction.
runtime_library = static_library('onnxplan_runtime', runtime_sources, plan_schema, cpp_args: '-ffp-contract=off',
                                 dependencies: [kernels_dep, runtime_system_deps],
                                 cpp_pch: '..' / standard_headers)
# The commands and tests use the runtime's own headers; apps see only the API.
runtime_dep = declare_dependency(link_with: runtime_library, dependencies: [kernels_dep, runtime_system_deps])
subdir('api')
