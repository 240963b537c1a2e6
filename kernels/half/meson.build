half_flags = []
if host_machine.cpu_family() == 'aarch64'
  half_flags = [instruction_sets['neon'], keep_order, '-march=armv8.2-a+fp16', '-mtune=cortex-a55', '-DONNXPLAN_NEON']
elif host_machine.cpu_family() == 'x86_64'
  half_flags = ['-mavx2', '-mf16c']
endif

half_libraries = {}
if half_flags != []
  library = static_library(
    'onnxplan_half_kernels',
    units['kernels/half'],
    cpp_args: [half_flags, '-ffp-contract=off', '-DONNXPLAN_ISA=half'],
    include_directories: root_include,
    implicit_include_directories: false,
  )
  half_libraries += {'half': library}
  all_vector_libraries += library
endif
