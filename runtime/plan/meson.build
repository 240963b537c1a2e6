plan_schema = custom_target(
  'plan_schema',
  input: 'plan.fbs',
  output: 'plan_generated.h',
  # The tests edit plans through the object API.
  command: [find_program('flatc', native: true), '--cpp', '--gen-object-api', '-o', '@OUTDIR@', '@INPUT@'],
)
