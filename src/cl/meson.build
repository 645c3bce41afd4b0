cl_sources = files(
  'api.cpp',
  'bitstream.cpp',
  'call_text.cpp',
  'device.cpp',
  'formats.cpp',
  'kernels.cpp',
  'library.cpp',
  'names.cpp',
  'opencl.cpp',
  'platform.cpp',
  'record.cpp',
  'vendor.cpp',
)
