runtime_sources += files(
  'cpu_backend.cc',
  'derived_weights.cc',
  'loop_call.cc',
  'lowerings.cc',
  'movement/box_calls.cc',
  'movement/box_copy.cc',
  'movement/indexed_calls.cc',
  'parts_call.cc',
  'reference_call.cc',
  'thread_pool.cc',
  'transpose_layout.cc',
  'work_split.cc',
)
subdir('float')
subdir('half')
subdir('integer')
subdir('sequence')
