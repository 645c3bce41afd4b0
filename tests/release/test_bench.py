"""What tools/bench prints and refuses. No time is judged here."""

import re

import pytest
from support.program import FAULTY, ROOT, faulty_environment, listed_tests, program_for, run, run_faulty, script

pytestmark = pytest.mark.exhaustive

PEER = """#!/bin/sh
echo 'Compute Device Name = {device}, Compute Device Vendor = none'
echo '** Target allocation size (rounded to nearest MB) is: 2097152 bytes (2MB).'
"""
CLPEAK = """#!/bin/sh
printf '  Device: {device}\\n float : 2.00\\n float4 : 8.00\\n'
printf ' enqueueWriteBuffer : 4.00\\n enqueueWriteBuffer non-blocking : 5.00\\n enqueueReadBuffer : 3.00\\n'
"""
STRESSAPPTEST = """#!/bin/sh
[ "$1 $2 $3 $4" = "-M 8 -s 1" ] || exit 1
echo 'Stats: Completed: 50000.00M in 5.00s 10000.00MB/s, with 0 hardware incidents, 0 errors'
echo 'Status: PASS - please verify no corrected errors'
"""


def program():
    return program_for(faulty_environment(""))


def our_device():
    return re.search(r"# device: (.*)", run_faulty("", "alloc_limits").out)[1]


def bench(*options, switches="", patterns=()):
    arguments = ("--program", program(), *options, "--", "--library", FAULTY, *patterns)
    return run(*arguments, command=[ROOT / "tools/bench"], env=faulty_environment(f"small_memory,{switches}"))


def peer(folder, device):
    return script(folder / "test_allocations", PEER.format(device=device))


def test_ratios_are_for_the_peers_size(tmp_path):
    done = bench("--khronos", peer(tmp_path, our_device()), "--only=alloc", "--only=restart")
    assert done.code == 0, done.err
    assert len(re.findall(r"^alloc_single_\w+ +2( +[\d.]+){5}$", done.out, re.MULTILINE)) == 6
    assert "all six" in done.out and "8 at once" in done.out


def test_peer_on_another_device_is_refused(tmp_path):
    done = bench("--khronos", peer(tmp_path, "some CPU"), "--only=alloc")
    assert done.code == 1 and "ran on some CPU, not on" in done.err and "alloc_single" not in done.out


def test_run_that_fails_gives_no_figure():
    done = bench("--only=ram", switches="copy:lost")
    assert done.code == 1 and "ended with status 1" in done.err and "GB/s" not in done.out


def test_burn_in_stands_beside_its_peers(tmp_path):
    peers = ("--stressapptest", script(tmp_path / "stressapptest", STRESSAPPTEST), "--other", program())
    done = bench(*peers, "--duration=1", "--only=ram")
    assert done.code == 0, done.err
    assert len(re.findall(r"^ram_\w+ +8( +[\d.]+){2}$", done.out, re.MULTILINE)) == 6
    assert re.search(r"^stressapptest +10.5 ", done.out, re.MULTILINE) and "of other clmemtest" in done.out


def test_speeds_stand_beside_those_of_clpeak_on_the_same_device(tmp_path):
    done = bench("--clpeak", script(tmp_path / "clpeak", CLPEAK.format(device=our_device())), "--only=speed")
    peaks = dict(re.findall(r"^(speed_\w+) +4MiB +[\d.]+ +([\d.]+) +[\d.]+$", done.out, re.MULTILINE))
    assert peaks == {"speed_kernel_read": "8.0", "speed_upload_pageable": "4.0", "speed_download_pageable": "3.0"}
    done = bench("--clpeak", script(tmp_path / "clpeak", CLPEAK.format(device="some CPU")), "--only=speed")
    assert done.code == 1 and "clpeak ran on some CPU, not on" in done.err


def test_default_run_stands_beside_the_quick_one_and_another_programs():
    quick = listed_tests("--quick")
    not_quick = next(name for name in listed_tests("flags_*", "transfer_*") if name not in quick)
    done = bench("--other", program(), "--only=default", patterns=[quick[0], not_quick])
    rows = re.findall(r"^(\w+ \S+)(?: +[\d.]+){4}  pass=(\d) ", done.out, re.MULTILINE)
    assert rows == [("this clmemtest", "2"), ("with --quick", "1"), ("other clmemtest", "2")], done.out + done.err
