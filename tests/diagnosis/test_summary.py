"""The summary and the verdict."""

import os
import pty
import re
import subprocess

import pytest
from support.faults import faults
from support.program import PROGRAM
from support.quick_driver import LIBRARY, quick_environment, run_quick

ROUTES = "transfer_routes_plain"
MIXED = "read_rect:corrupts,fill:crash,query:size_rounded,copy:error_swallowed"
MIXED_TESTS = [ROUTES, "transfer_routes_copy_host_ptr", "transfer_overlap_errors", "flags_queries", "sub_fill"]


@pytest.mark.parametrize(
    "switches, test, word, words",
    [
        ("", "sub_fill", "clean", "No fault was found"),
        ("", "image_2d_copy", "untested", "says nothing about the driver"),
        ("fill:lost", "sub_fill", "data", "gives wrong data with fills"),
        ("fill:crash", "sub_fill", "crash", "No wrong data was seen"),
        ("fill:hang", "sub_fill", "hang", "The driver hangs"),
        ("create:read_only_bars_host", "flags_read_only_transfers", "refusal", "refuses legal calls"),
        ("query:size_rounded", "flags_queries", "query", "answers queries wrongly"),
        ("copy:error_swallowed", "transfer_overlap_errors", "validation", "a correct program never makes"),
    ],
)
def test_verdict_is_the_worst_class_in_plain_words(switches, test, word, words):
    done = run_quick(switches, "--timeout", "1", test)
    verdict, end = done.out.splitlines()[-2:]
    assert verdict.startswith(f"# verdict: {word} ") and words in verdict and end.startswith("# end: ")


def test_faults_come_worst_first_and_hold_every_finding():
    done = run_quick(MIXED, *MIXED_TESTS, "image_2d_copy")
    found = faults(done)
    assert [fault.kind for fault in found] == ["data", "crash", "query", "validation"]
    for fault in found:
        assert fault.cases == list(done.findings.values()).count(fault.kind)
        assert done.findings[fault.rerun] == fault.kind
    assert sorted(name for line in done.lines("explains") for name in line.split()[1:]) == sorted(done.findings)
    assert done.lines("summary")[0].endswith(", 1 skipped")


def test_check_that_several_calls_lack_is_one_fault():
    (fault,) = faults(run_quick("any:error_swallowed", "transfer_write_errors", "transfer_read_errors"))
    assert (fault.kind, fault.cases) == ("validation", 8)


def test_case_of_a_fault_repeats_it():
    for fault in faults(run_quick(MIXED, *MIXED_TESTS)):
        assert run_quick(MIXED, fault.rerun).findings == {fault.rerun: fault.kind}


def test_known_failures_and_unexpected_passes_stand_apart(tmp_path):
    (tmp_path / "known.csv").write_text(f"{ROUTES}/*.out_rect,Fail\n{ROUTES}/in_map.out_map,Fail\n")
    done = run_quick("read_rect:corrupts", "--expect", tmp_path / "known.csv", ROUTES)
    assert [(fault.known, fault.cases) for fault in faults(done)] == [(True, len(done.findings))]
    assert f"unexpected 1 passed, listed as failing: {ROUTES}/in_"[:60] in "".join(done.lines("summary"))
    assert done.code == 1 and re.match("clean .*of the class data.*update it", done.lines("verdict")[0])


def test_resumed_run_ends_as_a_whole_one(tmp_path):
    stored = tmp_path / "run.tap"
    arguments = ["--output", stored, "--resume", *MIXED_TESTS]
    whole = run_quick(MIXED, *arguments)
    text = stored.read_text()
    assert "# traits: " in text and "# traits: " not in whole.out
    for last in (f" {ROUTES}\n# run: ", "# fault: 2", "# summary: data"):
        stored.write_text(text[: text.index(last) + len(last)])
        resumed = run_quick(MIXED, *arguments)
        for key in ("fault", "explains", "feature", "summary", "verdict"):
            assert resumed.lines(key) == whole.lines(key)


@pytest.mark.parametrize(
    "variables, options, coloured",
    [({}, [], True), ({"NO_COLOR": "1"}, [], False), ({"TERM": "dumb"}, [], False), ({}, ["--lava"], False)],
)
def test_colour_is_for_terminals_only(tmp_path, variables, options, coloured):
    env = {**quick_environment("query:size_rounded"), "TERM": "xterm", "NO_COLOR": "", **variables}
    command = [PROGRAM, *LIBRARY, *options, "--output", tmp_path / "run.tap", "flags_queries"]
    terminal, line = pty.openpty()
    shown = b""
    with subprocess.Popen(command, env=env, stdout=line):
        while b"# end: " not in shown:
            shown += os.read(terminal, 4096)
    assert (b"# verdict: \033[1;33mquery\033[0m " in shown) == coloured == (b"\033" in shown)
    assert b"\033" not in (tmp_path / "run.tap").read_bytes() + subprocess.run(command, env=env, stdout=-1).stdout
