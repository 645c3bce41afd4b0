"""Faults of the memory that show only under some load or after some time."""

from faults.planted.fault import WRONG, Fault

AT_THE_CELL = r"wrong data in .* first at offset 4657: .*bad bits 0x00001000"
SMALL = "--max-memory 2M"

FAULTS = [
    Fault("dram:fades", "ram_retention", AT_THE_CELL, SMALL),
    Fault("dram:droops", "ram_bursts", AT_THE_CELL, SMALL),
    Fault("dram:host_disturbs", "ram_host_and_device", AT_THE_CELL, SMALL),
    Fault("dram:dma_disturbs", "ram_transfers_under_load", AT_THE_CELL, SMALL),
    Fault("map:corrupts", "ram_host_and_device", "wrong data in mapping.*read by the host", SMALL),
    Fault("unmap:corrupts", "ram_host_and_device", WRONG, SMALL),
    Fault("no_compiler,read:one_short", "ram_transfers_under_load", WRONG, SMALL),
    Fault("fill:size_4_mib", "speed_fill/largest", WRONG, "--max-memory 32M"),
    # On a card these have an untimed turn first.
    Fault("gpu,write:size_4_mib", "speed_upload_*/largest", WRONG, "--max-memory 64M"),
    Fault("gpu,read:size_4_mib", "speed_download_*/largest", WRONG, "--max-memory 64M"),
]
