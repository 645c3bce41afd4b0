"""The summary and the verdict."""

import os
import pty
import re
import subprocess

import pytest
from support.program import PROGRAM
from support.quick_driver import LIBRARY, quick_environment, run_quick

ROUTES = "transfer_routes_plain"
MIXED = "read_rect:corrupts,fill:crash,query:size_rounded,copy:error_swallowed"
MIXED_TESTS = [ROUTES, "transfer_routes_copy_host_ptr", "transfer_overlap_errors", "flags_queries", "sub_fill"]


def rows(done):
    return [line.split() for line in done.lines("summary")[1:]]


@pytest.mark.parametrize(
    "switches, test, word, words",
    [
        ("", "sub_fill", "clean", "No fault was found"),
        ("", "image_2d_copy", "clean", "says nothing about the driver"),
        ("fill:lost", "sub_fill", "data", "Do not trust this driver"),
        ("fill:crash", "sub_fill", "crash", "No wrong data was seen"),
        ("fill:hang", "sub_fill", "hang", "hung on legal calls"),
        ("create:read_only_bars_host", "flags_read_only_transfers", "refusal", "refused legal calls"),
        ("query:size_rounded", "flags_queries", "query", "answered queries wrongly"),
        ("copy:error_swallowed", "transfer_overlap_errors", "validation", "a correct program never makes"),
    ],
)
def test_verdict_is_the_worst_class_in_plain_words(switches, test, word, words):
    done = run_quick(switches, "--timeout", "1", test)
    verdict, end = done.out.splitlines()[-2:]
    assert verdict.startswith(f"# verdict: {word} ") and words in verdict and end.startswith("# end: ")


def test_findings_are_grouped_by_cause_with_the_worst_first():
    done = run_quick(MIXED, *MIXED_TESTS, "image_2d_copy")
    found = [row for row in rows(done) if row[0] not in ("left", "skipped")]
    assert [row[0] for row in found] == ["data", "crash", "query", "validation"]
    for kind, count, *_, example in found:
        assert int(count) == list(done.findings.values()).count(kind) and done.findings[example] == kind
    assert rows(done)[-1] == ["skipped", "1", "test", "no", "image", "support"]


def test_check_that_several_calls_lack_is_one_cause():
    done = run_quick("any:error_swallowed", "transfer_write_errors", "transfer_read_errors")
    assert "8 cases range-is-checked in clEnqueueWriteBuffer and others: " in done.lines("summary")[1]


def test_command_in_the_summary_repeats_a_cause():
    done = run_quick(MIXED, *MIXED_TESTS)
    command = done.lines("summary")[0].split("to rerun a case: ")[1].replace("TEST/CASE", rows(done)[0][-1])
    again = subprocess.run(command, shell=True, env=quick_environment(MIXED), capture_output=True, text=True)
    assert f"# finding: {rows(done)[0][-1]} data" in again.stdout


def test_known_failures_and_unexpected_passes_stand_apart(tmp_path):
    (tmp_path / "known.csv").write_text(f"{ROUTES}/*.out_rect,Fail\n{ROUTES}/in_map.out_map,Fail\n")
    done = run_quick("read_rect:corrupts", "--expect", tmp_path / "known.csv", ROUTES)
    assert [row[:2] for row in rows(done)[:2]] == [["unexpected", "1"], ["known", str(len(done.findings))]]
    assert done.code == 1 and re.match("clean .*of the class data.*update it", done.lines("verdict")[0])


def test_summary_of_very_many_causes_fits_a_screen_and_counts_them_all():
    tests = ["flags_host_*_only", "fill_pattern_4", "rect_write*", "map_read*", "sub_*", "image_2d_copy"]
    done = run_quick("any:corrupts", "--max-memory", "1M", "--timeout", "1", *tests)
    assert len(done.lines("summary")) == 20 and any(row[0] == "..." for row in rows(done))
    counted = sum(int(row[1]) for row in rows(done) if row[0] not in ("left", "skipped"))
    assert counted == len(done.lines("finding"))


def test_resumed_run_has_the_summary_of_a_whole_one(tmp_path):
    arguments = ["--output", tmp_path / "run.tap", "--resume", *MIXED_TESTS]
    whole = run_quick(MIXED, *arguments)
    for last in (f" {ROUTES}\n# run: ", "# summary: data"):
        (tmp_path / "run.tap").write_text(whole.out[: whole.out.index(last) + len(last)])
        assert run_quick(MIXED, *arguments).lines("summary") == whole.lines("summary")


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
