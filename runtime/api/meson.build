api_include = include_directories('../../include')
boundary_library = static_library('onnxplan_boundary', units['runtime/api/boundary'], include_directories: api_include,
                                  cpp_args: for_plans, dependencies: runtime_dep)
boundary_dep = declare_dependency(include_directories: api_include, dependencies: runtime_dep)
runtime_parts = [boundary_library, runtime_library, kernels_library]

# What packaging/ makes of these is all that an app sees. It takes the whole of `api`, and what that calls in
# `parts`.
public_libraries = {'onnxplan': {
  'description': 'Runs ONNX models that onnxc compiled',
  'api': static_library(
    'onnxplan_api',
    units['runtime/api'],
    cpp_args: [for_size, for_plans, '-DONNXPLAN_EXPORTS',
               '-DONNXPLAN_VERSION="@0@"'.format(meson.project_version())],
    dependencies: boundary_dep,
  ),
  'parts': runtime_parts,
}}
