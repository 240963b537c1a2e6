# One source file each for CLI11, spdlog and nlohmann-json. They are slow to optimize and take no time to run.
# All are header-only, so the commands load no further libraries and cross-build with the host's packages.
plumbing_library = static_library(
  'onnxplan_plumbing',
  files('arguments.cc', 'console/console.cc', 'run/reports_json.cc'),
  cpp_args: ['-DFMT_HEADER_ONLY', '-DONNXPLAN_VERSION="@0@"'.format(meson.project_version())],
  dependencies: runtime_dep,
  override_options: ['optimization=1'],
)

files_dep = declare_dependency(
  link_with: static_library('onnxplan_files', files('files/npy.cc'), dependencies: runtime_dep),
  dependencies: runtime_dep,
)

executable(
  'onnxrun',
  files(
    'console/table.cc',
    'onnxrun.cc',
    'run/info.cc',
    'run/inputs.cc',
    'run/outputs.cc',
    'run/profile.cc',
    'run/reports_text.cc',
    'run/timing.cc',
  ),
  dependencies: files_dep,
  cpp_pch: '..' / standard_headers,
  link_with: plumbing_library,
  install: true,
)

if get_option('compiler')
  executable('onnxc', 'onnxc.cc', dependencies: import_dep, link_with: plumbing_library, install: true)
  executable('operators-page', 'operators_page.cc', dependencies: import_dep)
endif
