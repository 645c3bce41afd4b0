"""All planted faults. Together they name all tests."""

from faults.planted import burn, fixes, flight, kernels, memory_api, order, usm

FAULTS = [fault for module in (memory_api, burn, fixes, flight, kernels, order, usm) for fault in module.FAULTS]
