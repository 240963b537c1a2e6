kernels_library = static_library('onnxplan_kernels', files('panels.cc'), include_directories: root_include)
kernels_dep = declare_dependency(link_with: kernels_library, include_directories: root_include)
