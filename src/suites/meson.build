# Each file of tests, in the order in which they run: the families that it has tests of, and its own kernel files.
# Random sequences come after the listed cases, and the tests that fill the memory come last, so that a board which
# dies under load has reported the most.
suite_files = {
  'buffers/flags': {'families': ['flags']},
  'buffers/transfer': {'families': ['transfer']},
  'buffers/fill': {'families': ['fill']},
  'buffers/rect': {'families': ['rect']},
  'buffers/map': {'families': ['map']},
  'buffers/threads': {'families': ['map', 'transfer']},
  'buffers/sub': {'families': ['sub']},
  'images/image_formats': {'families': ['image'], 'kernels': ['pixels'], 'later_kernels': ['depth']},
  'images/image_extents': {'families': ['image']},
  'images/image': {'families': ['image']},
  'pointers/svm': {'families': ['svm']},
  'devices/migrate': {'families': ['migrate']},
  'ordering/order': {'families': ['order']},
  'ordering/life': {'families': ['life']},
  'ordering/cmdbuf': {'families': ['cmdbuf']},
  'devices/p2p': {'families': ['p2p']},
  'pointers/usm': {'families': ['usm']},
  'pointers/address': {'families': ['arg']},
  'buffers/immutable': {'families': ['transfer', 'image']},
  'pointers/import': {'families': ['import']},
  'pointers/import_qcom': {'families': ['import']},
  'arguments/arg': {'families': ['arg'], 'kernels': ['arguments']},
  'arguments/arg_objects': {'families': ['arg']},
  'arguments/arg_images': {'families': ['arg']},
  'arguments/arg_values': {'families': ['arg'], 'later_kernels': ['values', 'limits']},
  'arguments/arg_drawn': {'families': ['arg'], 'later_kernels': ['drawn']},
  'arguments/arg_filters': {'families': ['arg'], 'later_kernels': ['filters']},
  'kernel/kernel_spaces': {'families': ['kernel'], 'kernels': ['spaces'], 'later_kernels': ['variables', 'async']},
  'kernel/kernel_access': {'families': ['kernel'], 'later_kernels': ['widths', 'atomics']},
  'kernel/kernel_halves': {'families': ['kernel'], 'later_kernels': ['halves']},
  'kernel/kernel_ranges': {'families': ['arg', 'kernel'], 'kernels': ['ranges']},
  'kernel/kernel_objects': {'families': ['kernel'], 'later_kernels': ['volumes', 'pipes']},
  'flight/flight': {'families': ['flight']},
  'flight/flight_waits': {'families': ['flight']},
  'flight/flight_caches': {'families': ['flight']},
  'flight/flight_neighbours': {'families': ['flight'], 'later_kernels': ['shared_atomics']},
  'flight/flight_host': {'families': ['flight']},
  'flight/flight_wide': {'families': ['flight']},
  'model/pairs': {'families': ['model']},
  'model/model': {'families': ['transfer', 'model']},
  'ordering/growth': {'families': ['life', 'model']},
  'memory/speed': {'families': ['speed']},
  'memory/alloc': {'families': ['alloc']},
  'memory/ram': {'families': ['ram']},
  'memory/ram_shared': {'families': ['ram']},
}

all_families = []
foreach name, suite : suite_files
  foreach family : suite['families']
    all_families += family in all_families ? [] : family
  endforeach
endforeach
families = get_option('families').length() == 0 ? all_families : get_option('families')
foreach family : families
  if family not in all_families
    error('-Dfamilies: there is no family "@0@"; choose among'.format(family), ','.join(all_families))
  endif
endforeach

# What the files of tests share. The linker drops what the chosen families do not use.
suites_sources = files(
  'common/copy_methods.cpp',
  'common/launches.cpp',
  'common/load.cpp',
  'common/samples.cpp',
  'common/sizes.cpp',
  'common/variants.cpp',
  'flight/memory_kinds.cpp',
  'images/shapes.cpp',
  'memory/banks.cpp',
  'memory/burn_in.cpp',
  'memory/queued_passes.cpp',
  'memory/ram_under_test.cpp',
  'model/objects.cpp',
  'model/operations.cpp',
  'model/pair_draws.cpp',
  'model/pair_operands.cpp',
  'model/pair_table.cpp',
  'model/replays.cpp',
  'model/run_sequence.cpp',
  'model/schedule.cpp',
  'model/sequence.cpp',
  'pointers/frames.cpp',
  'pointers/pointer_walk.cpp',
  'table.cpp',
)
# `kernels` go into a saved kernel binary. `later_kernels` need more than OpenCL C 1.1, and stay out of it.
suite_kernels = []
later_suite_kernels = ['copy_methods']
chosen_files = []
foreach name, suite : suite_files
  chosen = false
  foreach family : suite['families']
    chosen = chosen or family in families
  endforeach
  if chosen
    suites_sources += files(name + '.cpp')
    suite_kernels += suite.get('kernels', [])
    later_suite_kernels += suite.get('later_kernels', [])
    chosen_files += 'X(@0@)'.format(fs.name(name))
  endif
endforeach

configure_file(
  output: 'chosen.hpp',
  configuration: {'CHOSEN_FILES(X)': ' '.join(chosen_files), 'CHOSEN_FAMILIES': '" @0@_"'.format('_ '.join(families))},
)
