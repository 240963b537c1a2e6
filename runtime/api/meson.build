api_include = include_directories('../../include')

api_library = shared_library(
  'onnxplan',
  files('boundary.cc', 'executor_handle.cc', 'plan_handle.cc'),
  cpp_args: '-DONNXPLAN_VERSION="@0@"'.format(meson.project_version()),
  include_directories: api_include,
  dependencies: runtime_dep,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  version: meson.project_version(),
  install: true,
)
# All that an app sees.
onnxplan_dep = declare_dependency(link_with: api_library, include_directories: api_include)

install_subdir('../../include/onnxplan', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'onnxplan', description: 'Runs ONNX models that onnxc compiled',
                             libraries: ['-L${libdir}', '-lonnxplan'])
