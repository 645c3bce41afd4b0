base_sources = files(
  'arena.cpp',
  'content.cpp',
  'parallel.cpp',
  'pattern.cpp',
  'system.cpp',
  'text.cpp',
  'types.cpp',
  'usage.cpp',
)
