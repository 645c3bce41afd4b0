cl_sources = files(
  'api.cpp',
  'device.cpp',
  'formats.cpp',
  'kernels.cpp',
  'library.cpp',
  'platform.cpp',
)
