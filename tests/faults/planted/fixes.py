"""Planted faults of the kinds that drivers have had to fix, and that no other fault stands for."""

from faults.planted.fault import Fault

FAULTS = [
    Fault("sampler:normalized", "arg_samplers"),
    Fault("sampler:first_stays", "arg_samplers"),
    Fault("image:as_wide_as_buffer", "arg_image_sizes"),
    Fault("compiler:missing_alpha_is_0", "arg_image_lanes"),
    Fault("pin:rows_drift", "flight_host_small/read_only*.write_rect"),
]
