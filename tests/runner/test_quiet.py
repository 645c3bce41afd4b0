"""--quiet, and the status line of a terminal."""

import os
import pty
import re
import signal

from support.quick_driver import Running, quick_environment, run_quick

from runner.result_files import cut_after

TESTS = ["sub_write", "sub_fill", "image_2d_copy"]
FROM_A_TEST = re.compile(
    r"^# (run|fail|detail|rerun|cause|finding|passed|left|time|explains|coverage): .*\n", re.MULTILINE
)


def without_quiet_line(done):
    assert len(done.lines("quiet")) == 1 and done.out.index("# quiet: ") < done.out.index("# device: ")
    return re.sub(r"# quiet: .*\n", "", done.out)


def test_stdout_is_tap_with_only_the_header_the_results_and_the_summary(tmp_path):
    usual = run_quick("fill:lost", *TESTS)
    quiet = run_quick("fill:lost", "--quiet", "--output", tmp_path / "run.tap", *TESTS)
    assert quiet.code == 1 and quiet.statuses == usual.statuses
    assert without_quiet_line(quiet) == FROM_A_TEST.sub("", usual.out)
    stored = (tmp_path / "run.tap").read_text()
    assert "# quiet: " not in stored and re.findall("# finding: (.*)", stored) == usual.lines("finding")


def test_run_can_be_resumed_with_and_without_it(tmp_path):
    arguments = ["--output", tmp_path / "run.tap", "--resume", *TESTS]
    run_quick("fill:lost", "--quiet", *arguments)
    cut_after(tmp_path / "run.tap", "not ok 2 sub_fill\n")
    quiet, usual = run_quick("", "--quiet", *arguments), run_quick("", *arguments)
    assert quiet.lines("resumed") and usual.findings and without_quiet_line(quiet) == FROM_A_TEST.sub("", usual.out)


def test_reason_to_bail_out_is_still_explained():
    done = run_quick("", "--quiet", "--device", "mali", *TESTS)
    assert done.code == 3 and "host memory 0" in done.lines("detail")[0]


def test_terminal_gets_one_status_line_with_the_count_of_tests():
    terminal, line = pty.openpty()
    env = {**quick_environment("fill:hang"), "TERM": "xterm"}
    with Running("", "--quiet", "--timeout", "1h", *TESTS, stderr=line, env=env) as running:
        shown = b""
        while b"1/3 tests: sub_fill" not in shown:
            shown += os.read(terminal, 4096)
        done = running.end(signal.SIGTERM)
    while not shown.endswith(b"\r\033[K"):
        shown += os.read(terminal, 4096)
    assert b"\n" not in shown and "\033" not in done.out and "progress" not in done.out
