# One source file each for CLI11 and spdlog, and two for nlohmann-json. They are slow to optimize and take no time
# to run. All are header-only, so the commands need no such libraries and cross-build with the host's packages.
plumbing_library = static_library(
  'onnxplan_plumbing',
  files(
    'arguments/command_line.cc',
    'arguments/compile_arguments.cc',
    'arguments/limit_flag.cc',
    'arguments/run_arguments.cc',
    'arguments/values.cc',
    'console/console.cc',
    'console/progress.cc',
    'console/table.cc',
    'reports/json.cc',
    'reports/text.cc',
  ),
  cpp_args: ['-DFMT_HEADER_ONLY', '-DONNXPLAN_VERSION="@0@"'.format(meson.project_version())],
  dependencies: runtime_dep,
  override_options: ['optimization=1'],
)

# A cross build holds its own copies of these, so that onnxrun is the one file to bring to a board.
picture_deps = []
foreach name : ['libjpeg', 'libpng', 'libwebpdemux', 'libwebp']
  picture_deps += dependency(name, static: meson.is_cross_build())
endforeach
# Photos would lie on their sides without it, so it is left out only on request.
exif_dep = dependency('libexif', required: get_option('exif').disabled() ? get_option('exif') : true,
                      static: meson.is_cross_build())
# These are loaded at run time: see sound/libraries.h.
foreach header : ['sndfile.h', 'soxr.h']
  cpp.has_header(header, required: true)
endforeach
files_sources = files(
  'arrays/input_array.cc',
  'arrays/npy.cc',
  'arrays/plain_data.cc',
  'data_sets/class_names.cc',
  'data_sets/data_item.cc',
  'data_sets/list_file.cc',
  'data_sets/validation_list.cc',
  'files/formats.cc',
  'files/read_files.cc',
  'files/whole_file.cc',
  'files/words.cc',
  'pictures/bmp.cc',
  'pictures/jpeg.cc',
  'pictures/netpbm.cc',
  'pictures/orientation.cc',
  'pictures/picture.cc',
  'pictures/picture_file.cc',
  'pictures/picture_recipe.cc',
  'pictures/png.cc',
  'pictures/png_writer.cc',
  'pictures/resampling.cc',
  'pictures/webp.cc',
  'sound/libraries.cc',
  'sound/resampler.cc',
  'sound/sound_input.cc',
  'sound/sound_reader.cc',
  'sound/sound_writer.cc',
  'sound/stated_length.cc',
)
files_library = static_library('onnxplan_files', files_sources, dependencies: [runtime_dep, picture_deps, exif_dep],
                               cpp_args: exif_dep.found() ? ['-DONNXPLAN_HAS_EXIF'] : [],
                               cpp_pch: '..' / standard_headers)
files_dep = declare_dependency(link_with: files_library, dependencies: runtime_dep)

peak_libraries = []
foreach kind, sets : {'FLOAT': instruction_sets, 'BYTE': integer_sets}
  foreach name, flags : sets
    peak_libraries += static_library(
      'onnxplan_peak_@0@_@1@'.format(kind.to_lower(), name),
      'measure/peak_loops.cc',
      cpp_args: [flags, '-DONNXPLAN_ISA=' + name, '-DONNXPLAN_' + name.to_upper(), '-DONNXPLAN_@0@_LOOP'.format(kind)],
      include_directories: root_include,
    )
  endforeach
endforeach
measure_library = static_library('onnxplan_measure',
                                 files('measure/classes.cc', 'measure/difference.cc', 'measure/peak.cc'),
                                 dependencies: runtime_dep, link_with: peak_libraries)

# Relocating the sanitizers' tables would be half of each start, and the tests start the commands thousands of times.
command_link_args = get_option('b_sanitize') == 'none' ? [] : ['-no-pie']

onnxrun = executable(
  'onnxrun',
  files(
    'onnxrun.cc',
    'run/comparison.cc',
    'run/devices.cc',
    'run/dump.cc',
    'run/info.cc',
    'run/input_format.cc',
    'run/input_sources.cc',
    'run/inputs.cc',
    'run/output_pictures.cc',
    'run/output_sound.cc',
    'run/outputs.cc',
    'run/profile.cc',
    'run/random_data.cc',
    'run/sample_rate.cc',
    'run/streaming.cc',
    'run/timing.cc',
    'run/validation.cc',
    'run/watch.cc',
  ),
  dependencies: files_dep,
  cpp_pch: '..' / standard_headers,
  link_with: [plumbing_library, measure_library],
  link_args: command_link_args,
  install: true,
)
meson.override_find_program('onnxrun', onnxrun)

if reads_onnx
  # It is slow to compile, and a build for a board has no use for it.
  labels_library = static_library('onnxplan_labels', 'data_sets/labels.cc', dependencies: files_dep)
  # Rewrites scatter a long graph over glibc's heap, which makes compiling it half as slow again. Sanitizers bring
  # their own allocator.
  mimalloc = get_option('mimalloc').disable_auto_if(get_option('b_sanitize') != 'none')
  allocator_dep = cpp.find_library('mimalloc', required: mimalloc)
  delays_release = allocator_dep.found() and cpp.has_header_symbol('mimalloc.h', 'mi_option_decommit_delay')
  onnxc = executable(
    'onnxc',
    files(
      'compile/check.cc',
      'compile/eight_bits.cc',
      'compile/find_samples.cc',
      'compile/half.cc',
      'compile/interface.cc',
      'compile/sample_files.cc',
      'onnxc.cc',
    ),
    cpp_args: delays_release ? '-DONNXPLAN_MIMALLOC_DELAYS' : [],
    dependencies: [allocator_dep, import_dep, files_dep],
    cpp_pch: '..' / standard_headers,
    link_with: [labels_library, plumbing_library, measure_library],
    link_args: command_link_args,
    install: true,
  )
  meson.override_find_program('onnxc', onnxc)
  executable('operators-page', 'operators_page.cc', dependencies: import_dep)
endif
