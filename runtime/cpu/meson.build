runtime_sources += files(
  'cpu_backend.cc',
  'derived_weights.cc',
  'lowerings.cc',
  'parts_call.cc',
  'reference_call.cc',
  'thread_pool.cc',
  'work_split.cc',
)
subdir('float')
subdir('sequence')
