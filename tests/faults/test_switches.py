"""The faulty driver's own switches. A test is worth nothing if its switch is ignored."""

import re

import pytest
from support.program import ROOT, run, run_faulty
from support.quick_driver import LIBRARY, Running, quick_environment, run_quick

CASE = "sub_fill/plain.inner"


@pytest.mark.parametrize(
    "switches, reason",
    [
        ("fill:lsot", "no such switch"),
        ("fil:lost", "no such switch"),
        ("fill", "no such switch"),
        ("fill:MISTAKE", "no such switch"),
        ("no_image", "no such switch"),
        ("no_images:", "no such switch"),
        ("holds:many", "no such switch"),
        ("hold_fil:file", "no such switch"),
        ("create_sub:crash", "no such switch"),
        ("read:pattern_halved", "no such switch"),
        ("recorded_fill:from_x_dropped", "no such switch"),
        ("peer_copy:lost", "needs one of: amd"),
        ("shadows:stale_at_map", "needs one of: shadows"),
        ("fill:lost,fill:crash", "cannot be combined with fill:lost"),
    ],
)
def test_switch_that_would_have_no_effect_fails_the_test_that_gives_it(switches, reason):
    with pytest.raises(AssertionError, match=reason):
        run_quick(switches, CASE)


def test_simulated_time_needs_its_library():
    with pytest.raises(AssertionError, match="needs libsimulated_clock.so"):
        run(*LIBRARY, CASE, env={**quick_environment(""), "FAULTY_DRIVER": "simulated_time"})


def test_every_listed_word_is_used_by_the_driver():
    folder = ROOT / "tests/faulty_driver"
    sources = {path: path.read_text() for path in folder.rglob("*.[ch]pp")}
    tables = re.search("clang-format off(.*)clang-format on", sources.pop(folder / "switches.cpp"), re.DOTALL)[1]
    kernels = "".join(path.read_text() for path in (ROOT / "kernels").glob("*.cl"))

    def quoted_words(text):
        return set(re.findall(r"\b[a-z0-9_]+\b", " ".join(re.findall(r'"((?:[^"\\\n]|\\.)*)"', text))))

    used = quoted_words("".join(sources.values())) | set(re.findall(r"kernel void (\w+)", kernels))
    listed = {word.removeprefix("recorded_") for word in quoted_words(tables)}
    assert listed - used == {"simulated_time"}  # which a library of its own carries out


def test_command_is_held_until_its_file_is_removed(tmp_path):
    (tmp_path / "hold").touch()
    with Running(f"hold_fill:{tmp_path}/hold", CASE) as running:
        assert running.reaches("# output: holding fill")
        (tmp_path / "hold").unlink()
        assert running.end().statuses == ["pass"]


def test_simulated_time_passes_only_in_sleeps():
    """The measured latency of an upload is the slow board's delay, whatever else the machine does."""
    done = run_faulty("slow_board,simulated_time", "speed_upload_pageable/4kib")
    [latency] = re.findall(r"latency (\S+) us", done.out)
    assert 25000 <= float(latency) < 25100
