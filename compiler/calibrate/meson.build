compiler_sources += files(
  'calibrate.cc',
  'float_layers.cc',
  'histogram.cc',
  'inventory.cc',
  'layer_noise.cc',
  'noise.cc',
  'output_noise.cc',
  'probe.cc',
  'quantizer.cc',
  'search.cc',
  'statistics.cc',
  'weights.cc',
)
