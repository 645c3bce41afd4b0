subdir('host_driver')
both_libraries('host_driver', host_driver_sources, dependencies: dependency('threads'), link_args: '-static-libgcc')
subdir('faulty_driver')
subdir('unit')
