shared_module('idle_clock', 'idle_clock.cpp', dependencies: cpp.find_library('dl'))
