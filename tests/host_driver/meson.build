host_driver_sources = files('buffers.cpp', 'events.cpp', 'platform.cpp', 'rects.cpp', 'refusals.cpp', 'transfers.cpp')
