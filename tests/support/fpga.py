"""Running on XRT, and making images for the simulated cards."""

import os
import re
import struct

from support.program import BUILD, CACHE, ROOT, require, run

XRT = CACHE / "xrt"
ONE_BANK = ROOT / "tests/fpga/one-bank.xclbin"
TWO_BANKS = ROOT / "tests/fpga/two-banks.xclbin"
MEMORY = {"LD_PRELOAD": str(BUILD / "tests/faulty_driver/libxrt_memory.so")}


def xrt_environment(folder, settings="", **more):
    """XRT's own OpenCL layer on its empty device. Add MEMORY to give that a memory."""
    require((XRT / ".complete").exists(), "XRT")
    # The empty device has no copy engine, though it would accept commands for one.
    (folder / "xrt.ini").write_text(f"[Runtime]\ncdma=false\n{settings}")
    return {
        **{name: value for name, value in os.environ.items() if name != "CL_DEVICE_TYPE"},
        "XILINX_XRT": str(XRT),
        "LD_LIBRARY_PATH": str(XRT / "lib"),
        "XCL_EMULATION_MODE": "noop",
        "XRT_INI_PATH": str(folder / "xrt.ini"),
        "OCL_ICD_VENDORS": "/nonexistent",
        **more,
    }


def run_xrt(folder, *arguments, settings="", **more):
    return run(*arguments, env=xrt_environment(folder, settings, **more))


def header(done, key):
    return re.findall(rf"^# {key}: (.*)$", done.out, re.MULTILINE)


def failed_cases(done):
    return [finding.split()[0] for finding in header(done, "finding")]


def xclbin(*memories):
    """With one section, which lists memories: (type, used, KiB, tag)."""
    topology = struct.pack("<Q", len(memories))
    topology += b"".join(struct.pack("<BB6xQ8x16s", *memory[:3], memory[3].encode()) for memory in memories)
    header = struct.pack("<304sQ136xI4x", b"xclbin2", 496 + len(topology), 1)
    return header + struct.pack("<I20xQQ", 6, 496, len(topology)) + topology


def aocx(autodiscovery):
    """A 32-bit ELF file with the one section that tells of the memories."""
    names = b"\0.shstrtab\0.acl.autodiscovery\0"
    text = autodiscovery.encode()
    table_at = 52 + len(names) + len(text)
    header = struct.pack("<16sHHI8xI4xH4xHHH", b"\x7fELF\1\1\1", 0, 0, 1, table_at, 52, 40, 3, 1)
    sections = [(0, 0, 0, 0), (1, 3, 52, len(names)), (11, 1, 52 + len(names), len(text))]
    return header + names + text + b"".join(struct.pack("<II8xII16x", *section) for section in sections)
