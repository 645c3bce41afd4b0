"""All planted faults. Together they name all tests."""

from faults.planted import burn, fixes, flight, generators, kernels, memory_api, order, usm

MODULES = (memory_api, burn, fixes, flight, kernels, order, usm, generators)
FAULTS = [fault for module in MODULES for fault in module.FAULTS]
