includes = include_directories('.')

foreach layer : ['base', 'cl', 'harness', 'suites', 'runner']
  subdir(layer)
endforeach

sources = base_sources + cl_sources + harness_sources + suites_sources + runner_sources
