half_libraries = {}
if host_machine.cpu_family() == 'aarch64'
  library = static_library(
    'onnxplan_half_kernels',
    files('elementwise.cc', 'entry_points.cc', 'product.cc', 'sums.cc', 'taps.cc', 'transpose.cc', 'winograd.cc'),
    cpp_args: [instruction_sets['neon'], keep_order, '-march=armv8.2-a+fp16', '-mtune=cortex-a55', '-ffp-contract=off',
               '-DONNXPLAN_ISA=half', '-DONNXPLAN_NEON'],
    include_directories: root_include,
    implicit_include_directories: false,
  )
  half_libraries += {'half': library}
  all_vector_libraries += library
endif
