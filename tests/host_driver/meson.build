host_driver_sources = files(
  'buffers.cpp',
  'events.cpp',
  'later_calls.cpp',
  'platform.cpp',
  'rects.cpp',
  'refusals.cpp',
  'transfers.cpp',
)
