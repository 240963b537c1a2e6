# Makes each of public_libraries twice, shared and static, from objects that are compiled once, and describes them
# to pkg-config, CMake and Meson.
pkgconfig = import('pkgconfig')
seal = find_program('seal')
# What a C program lacks.
has_llvm_library = cpp.get_define('_LIBCPP_VERSION', prefix: '#include <version>') != ''
system_links = [has_llvm_library ? '-lc++' : '-lstdc++', '-lm', '-pthread']
system_links += host_machine.system() == 'windows' ? [] : ['-ldl']
only_static = meson.get_external_property('only_static', false)
prefers_static = only_static or get_option('default_library') == 'static'
is_elf = host_machine.system() not in ['darwin', 'windows']
only_the_api = is_elf ? '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map' : []
# Elsewhere a static library keeps its inner symbols.
can_seal = is_elf and cpp.get_linker_id() == 'ld.bfd'

shared_deps = {}
static_deps = {}
foreach name, library : public_libraries
  is_runtime = name == 'onnxplan'
  shared_base = is_runtime ? [] : [shared_deps['onnxplan']]
  beside_it = is_runtime ? '' : '$ORIGIN'
  static_base = is_runtime ? [] : [static_deps['onnxplan']]

  if can_seal
    sealed = custom_target(name + '-sealed', input: [library['api'], library['parts']], output: name + '.o',
                           command: [seal, '@OUTPUT@', '@INPUT@', '--', cpp.cmd_array()])
    static = static_library(name, sealed, link_language: 'cpp', install: true)
  else
    static = static_library(name, link_whole: [library['api'], library['parts']], install: true)
  endif
  shared = only_static ? static : shared_library(
    name,
    link_whole: library['api'],
    link_with: library['parts'],
    dependencies: shared_base,
    link_args: only_the_api,
    link_depends: 'exports.map',
    version: meson.project_version(),
    # Releases only add, so a program keeps finding its library whatever the version becomes.
    soversion: 0,
    install: true,
    install_rpath: beside_it,
  )

  shared_deps += {name: declare_dependency(link_with: shared, include_directories: api_include,
                                           dependencies: shared_base)}
  static_deps += {name: declare_dependency(link_with: static, include_directories: api_include,
                                           link_args: is_runtime ? system_links : [],
                                           dependencies: static_base)}
  # The first also answers an app that does not say which it wants.
  foreach is_static : [prefers_static, not prefers_static]
    meson.override_dependency(name, is_static ? static_deps[name] : shared_deps[name], static: is_static)
  endforeach

  pkgconfig.generate(name: name, description: library['description'], libraries: ['-L${libdir}', '-l' + name],
                     libraries_private: is_runtime ? system_links : [],
                     requires: is_runtime ? [] : ['onnxplan'])
endforeach
onnxplan_dep = shared_deps['onnxplan']

headers = ['common.h', 'custom_operators.h', 'executor.h', 'frames.h', 'inspection.h', 'inspection_cpp.h',
           'onnxplan.h', 'onnxplan_cpp.h', 'plan.h']
if get_option('compiler')
  headers += ['builder.h', 'builder_cpp.h', 'compiler.h', 'compiler_cpp.h']
endif
foreach header : headers
  install_headers('../include/onnxplan' / header, subdir: 'onnxplan')
endforeach

cmake_folder = get_option('libdir') / 'cmake/onnxplan'
cmake_values = {
  'VERSION': meson.project_version(),
  'POINTER_BYTES': cpp.sizeof('void*'),
  'LIBRARIES': ' '.join(public_libraries.keys()),
  'CMAKE_FOLDER': get_option('prefix') / cmake_folder,
  'LIBRARY_FOLDER': get_option('prefix') / get_option('libdir'),
  'HEADER_FOLDER': get_option('prefix') / get_option('includedir'),
  'COMMAND_FOLDER': get_option('prefix') / get_option('bindir'),
}
foreach file : ['onnxplanConfig.cmake', 'onnxplanConfigVersion.cmake']
  configure_file(input: file + '.in', output: file, configuration: cmake_values, format: 'cmake@',
                 install_dir: cmake_folder)
endforeach
