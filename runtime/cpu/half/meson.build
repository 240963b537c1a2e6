runtime_sources += files(
  'elementwise.cc',
  'half_call.cc',
  'layer.cc',
  'pooling.cc',
  'preference.cc',
  'range_watch.cc',
  'transpose.cc',
)
