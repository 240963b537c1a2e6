compiler_sources += files(
  'adopt.cc',
  'constants.cc',
  'dynamic_products.cc',
  'fuse.cc',
  'insert_conversions.cc',
  'integer_nodes.cc',
  'movement.cc',
  's32_biases.cc',
  'synthetic.cc',
  'tables.cc',
  'treatment.cc',
)
