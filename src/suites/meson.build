# Each file of tests, in the order in which they run: the families that it has tests of, and its own kernel files.
# Those that fill the memory come last, so that a board which dies under load has reported the most.
suite_files = {
  'flags': {'families': ['flags']},
  'transfer': {'families': ['transfer']},
  'transfer_model': {'families': ['transfer']},
  'fill': {'families': ['fill']},
  'rect': {'families': ['rect']},
  'map': {'families': ['map']},
  'threads': {'families': ['map', 'transfer']},
  'sub': {'families': ['sub']},
  'image_formats': {'families': ['image'], 'kernels': ['pixels']},
  'image': {'families': ['image']},
  'svm': {'families': ['svm']},
  'migrate': {'families': ['migrate']},
  'order': {'families': ['order']},
  'life': {'families': ['life']},
  'cmdbuf': {'families': ['cmdbuf']},
  'p2p': {'families': ['p2p']},
  'usm': {'families': ['usm']},
  'address': {'families': ['arg']},
  'immutable': {'families': ['transfer', 'image']},
  'import': {'families': ['import']},
  'arg': {'families': ['arg'], 'kernels': ['arguments']},
  'arg_objects': {'families': ['arg']},
  'arg_images': {'families': ['arg']},
  'arg_values': {'families': ['arg'], 'later_kernels': ['values', 'limits']},
  'kernel_spaces': {'families': ['kernel'], 'kernels': ['spaces'], 'later_kernels': ['variables', 'async']},
  'kernel_access': {'families': ['kernel'], 'later_kernels': ['widths', 'atomics']},
  'kernel_ranges': {'families': ['arg', 'kernel'], 'kernels': ['ranges']},
  'kernel_objects': {'families': ['kernel'], 'later_kernels': ['volumes', 'pipes']},
  'flight': {'families': ['flight']},
  'flight_caches': {'families': ['flight'], 'later_kernels': ['shared_atomics']},
  'flight_host': {'families': ['flight']},
  'model': {'families': ['model']},
  'speed': {'families': ['speed']},
  'alloc': {'families': ['alloc']},
  'ram': {'families': ['ram']},
  'ram_shared': {'families': ['ram']},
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

suites_sources = files(
  'common/banks.cpp',
  'common/burn_in.cpp',
  'common/cast.cpp',
  'common/episode.cpp',
  'common/images.cpp',
  'common/launches.cpp',
  'common/load.cpp',
  'common/moves.cpp',
  'common/pointers.cpp',
  'common/ram.cpp',
  'common/samples.cpp',
  'common/schedule.cpp',
  'common/sites.cpp',
  'common/sizes.cpp',
  'common/variants.cpp',
  'table.cpp',
)
# `kernels` go into a saved kernel binary. `later_kernels` need more than OpenCL C 1.1, and stay out of it.
suite_kernels = []
later_suite_kernels = ['moves']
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
    chosen_files += 'X(@0@)'.format(name)
  endif
endforeach

configure_file(
  output: 'chosen.hpp',
  configuration: {'CHOSEN_FILES(X)': ' '.join(chosen_files), 'CHOSEN_FAMILIES': '" @0@_"'.format('_ '.join(families))},
)
