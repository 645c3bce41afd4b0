base_sources = files(
  'arena.cpp',
  'content.cpp',
  'large.cpp',
  'packed.cpp',
  'parallel.cpp',
  'pattern.cpp',
  'system.cpp',
  'text.cpp',
  'types.cpp',
)
