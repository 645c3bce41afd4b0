"""Whole runs on Xilinx's real runtime, and what its DMA moves. docs/boards.md says what stands in for the device."""

import re
from collections import Counter
from itertools import product

import pytest
from support.fpga import MEMORY, ONE_BANK, TWO_BANKS, failed_cases, header, run_xrt, xrt_environment
from support.program import ROOT, SIMULATED_CLOCK, WAITING, excluding, listed_tests
from support.repro import reproduce

pytestmark = pytest.mark.exhaustive

FILLING = ["ram_*", "alloc_*_buffer_*"]
# XRT uses freed objects there, which may corrupt the heap and yet fail nothing until a later test.
RACING = ["life_release_in_use_*", "flight_reuse_*"]
# XRT reads a pattern after the call has returned, which would fail every test that fills.
COPIES_NOTHING = ["--without", "reused-arguments"]


def expecting(*names):
    return [f"--expect={ROOT}/tests/expectations/{name}.csv" for name in names]


@pytest.mark.parametrize(
    "image, memory", [(ONE_BANK, {}), (TWO_BANKS, {}), (TWO_BANKS, MEMORY)], ids=["one-bank", "two-banks", "card"]
)
def test_whole_run_fails_only_as_expected(tmp_path, image, memory):
    given = [
        "--bitstream",
        image,
        "--max-memory",
        "2M",
        *COPIES_NOTHING,
        *expecting("xrt", "xrt-noop", *["xrt-card"] * bool(memory)),
    ]
    done = run_xrt(tmp_path, *given, *excluding(RACING + WAITING), **memory)
    waiting = run_xrt(tmp_path, *given, *WAITING, LD_PRELOAD=":".join([str(SIMULATED_CLOCK), *memory.values()]))
    for each in (done, waiting):
        assert (each.code, each.err) == (0, ""), each.failures()
    passed = {*done.named("pass"), *waiting.named("pass")}
    assert set(listed_tests(*FILLING)) <= passed
    assert {name.split("_")[0] for name in passed} >= {"flags", "transfer", "fill", "rect", "map", "sub", "order"}
    # XRT's clFlush would wait for the user event, and these would skip.
    assert "order_one_queue_buffers/copy_rect" in failed_cases(waiting) and "order_blocking_buffers" in passed
    if image == ONE_BANK:
        assert done.results["image_2d_copy"].reason == "the driver does not implement clEnqueueCopyImage"
        assert "image_2d_transfer" in passed
        # All of these are listed as Flake, so a time-out changes no result.
        assert run_xrt(tmp_path, *given, "--isolate", "--timeout", "5", *RACING).code == 0


def run_logged(folder, *arguments):
    """Gives the run, its trace, and how often each DMA took place: (direction, bank, offset, size)."""
    settings = f"verbosity=7\nruntime_log={folder}/xrt.log\n"
    given = ["--bitstream", TWO_BANKS, "--trace", folder / "trace", *arguments]
    done = run_xrt(folder, *given, settings=settings, **MEMORY, XRT_MEMORY_LOG=str(folder / "dma.log"))
    lines = map(str.split, (folder / "dma.log").read_text().splitlines())
    return done, (folder / "trace").read_text(), Counter((way, *map(int, numbers)) for way, *numbers in lines)


def test_each_byte_that_the_memory_tests_check_went_to_the_device_and_came_back(tmp_path):
    done, trace, dma = run_logged(tmp_path, "--max-memory", "3M", *FILLING)
    assert set(done.statuses) == {"pass"}, done.failures()
    # XRT's own log names no direction and no size, but it has as many as the simulated memory.
    assert (tmp_path / "xrt.log").read_text().count("xclSyncBO()") == dma.total()

    bank_of, asked, fresh, compared = {}, Counter(), {}, Counter()
    for line in trace[trace.index("\ncase ") :].splitlines():
        if made := re.match(r"(\w+) = clCreateBuffer\(.*\{0x8000000(\d),", line):
            bank_of[made[1]] = int(made[2])
        elif moved := re.match(r"clEnqueue(Read|Write)Buffer\(\w+, (\w+), \w+, (\d+), (\d+), (\w+)", line):
            way, bank, size = "from" if moved[1] == "Read" else "to", bank_of[moved[2]], int(moved[4])
            asked[way, bank, int(moved[3]), size] += 1
            fresh[moved[5]] = (bank, size) if way == "from" else None
        elif (checked := re.match(r"compare (\w+)\S* (\d+)", line)) and fresh.get(checked[1]):
            # Only what a read has just brought counts, and only once.
            bank, left = fresh[checked[1]]
            fresh[checked[1]] = bank, left - int(checked[2])
            compared[bank] += min(max(left, 0), int(checked[2]))
    assert asked <= dma
    for way, bank in product(("to", "from"), (0, 1)):
        moved = sum(size * count for (*place, _, size), count in asked.items() if place == [way, bank])
        assert moved >= compared[bank] >= len(done.results) * (3 << 20)


@pytest.mark.parametrize("choice, bank", [([], 0), (["--bank", "1"], 1)])
def test_other_tests_take_the_first_bank_or_the_chosen_one(tmp_path, choice, bank):
    done, _, dma = run_logged(tmp_path, *choice, "transfer_copy_within", "map_read")
    assert done.statuses == ["pass", "pass"]
    assert {(way, used) for way, used, *_ in dma} == {("to", bank), ("from", bank)}


def test_stuck_bit_behind_xrt_fails_its_bank_alone(tmp_path):
    given = ["--bitstream", TWO_BANKS, "--max-memory", "1M", "ram_*"]
    done = run_xrt(tmp_path, *given, **MEMORY, XRT_MEMORY_BAD_BANK="1")
    assert failed_cases(done) == [f"{name}/bank_1" for name in listed_tests("ram_*")]
    assert all("in bank 1, bank1" in result.text for result in done.results.values())


def test_pattern_that_is_read_late_is_found(tmp_path):
    done = run_xrt(tmp_path, "--bitstream", ONE_BANK, "fill_pattern_reuse")
    assert done.findings == {"fill_pattern_reuse/all": "data"}


def test_speed_is_that_of_the_dma(tmp_path):
    """A busy machine only makes it slower."""
    tests = [f"speed_{name}/256kib" for name in ("upload_*", "download_*", "map", "copy", "fill", "migrate")]
    done = run_xrt(tmp_path, "--bitstream", ONE_BANK, *COPIES_NOTHING, *tests, **MEMORY, XRT_MEMORY_RATE="20")
    rates = [float(line.split()[2]) for line in header(done, "measure") if line.split()[1] == "256KiB"]
    assert len(rates) == len(done.named("pass")) == 8 and max(rates) <= 0.0201


def test_endless_allocation_costs_one_result(tmp_path):
    """XRT never finishes the message for these flags, which are illegal only from 1.1 on."""
    tests = ["flags_errors/read_write.read_only", "flags_errors/size_0", "ram_address"]
    done = run_xrt(tmp_path, "--bitstream", ONE_BANK, "--opencl-version", "1.2", "--max-memory", "1M", *tests)
    assert failed_cases(done) == tests[:1] and done.statuses == ["fail", "pass"]
    assert re.search("crash: the worker's memory grew.*clCreateBuffer", done.out)


def test_reproducer_loads_the_image_and_names_the_bank(tmp_path):
    (tmp_path / "xilinx.icd").write_text("libxilinxopencl.so.2\n")
    env = xrt_environment(tmp_path, **MEMORY, OCL_ICD_VENDORS=str(tmp_path))
    given = ["--bitstream", TWO_BANKS, "--max-memory", "1M", "--trace", tmp_path / "stuck.trace", "ram_address"]
    done = run_xrt(tmp_path, *given, **MEMORY, XRT_MEMORY_BAD_BANK="1")
    assert failed_cases(done) == ["ram_address/bank_1"]
    program = reproduce(tmp_path / "stuck.trace")
    codes = [program.run({**env, "XRT_MEMORY_BAD_BANK": bank}, TWO_BANKS).returncode for bank in "01"]
    assert codes == [0, 1] and program.run(env).returncode == 125


def test_reproducer_keeps_a_host_pointer_beside_the_bank(tmp_path):
    (tmp_path / "xilinx.icd").write_text("libxilinxopencl.so.2\n")
    case = "migrate_use_host_ptr/first_use_by_copy"
    done = run_xrt(tmp_path, "--bitstream", TWO_BANKS, "--trace", tmp_path / "copy.trace", case, **MEMORY)
    assert failed_cases(done) == [case]
    program = reproduce(tmp_path / "copy.trace")
    devices = [xrt_environment(tmp_path, **memory, OCL_ICD_VENDORS=str(tmp_path)) for memory in ({}, MEMORY)]
    assert [program.run(env, TWO_BANKS).returncode for env in devices] == [0, 1]
