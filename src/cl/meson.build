cl_sources = files(
  'api.cpp',
  'bitstream.cpp',
  'device.cpp',
  'formats.cpp',
  'kernels.cpp',
  'library.cpp',
  'platform.cpp',
  'vendor.cpp',
)
