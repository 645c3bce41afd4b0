"""What tools/bench prints and refuses. No time is judged here."""

import re

from support import FAULTY, PROGRAM, ROOT, faulty_environment, run, run_faulty, script

PEER = """#!/bin/sh
echo 'Compute Device Name = {device}, Compute Device Vendor = none'
echo '** Target allocation size (rounded to nearest MB) is: 2097152 bytes (2MB).'
"""


def bench(*options, switches=""):
    arguments = ("--program", PROGRAM, *options, "--", "--library", FAULTY)
    return run(*arguments, command=[ROOT / "tools/bench"], env=faulty_environment(f"small_memory,{switches}"))


def peer(folder, device):
    return script(folder / "test_allocations", PEER.format(device=device))


def test_ratios_are_for_the_peers_size(tmp_path):
    device = re.search(r"# device: (.*)", run_faulty("", "alloc_limits").out)[1]
    done = bench("--khronos", peer(tmp_path, device), "--only=alloc", "--only=ram", "--only=restart")
    assert done.code == 0, done.err
    assert len(re.findall(r"^alloc_single_\w+ +2( +[\d.]+){5}$", done.out, re.MULTILINE)) == 6
    assert len(re.findall(r"^ram_\w+ +8( +[\d.]+){2}$", done.out, re.MULTILINE)) == 4
    assert "all six" in done.out and "8 at once" in done.out


def test_peer_on_another_device_is_refused(tmp_path):
    done = bench("--khronos", peer(tmp_path, "some CPU"), "--only=alloc")
    assert done.code == 1 and "ran on some CPU, not on" in done.err and "alloc_single" not in done.out


def test_run_that_fails_gives_no_figure():
    done = bench("--only=ram", switches="copy:lost")
    assert done.code == 1 and "ended with status 1" in done.err and "GB/s" not in done.out
