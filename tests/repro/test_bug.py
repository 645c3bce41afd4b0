"""tools/board bug, from a failing case to a reduced program, here and on boards."""

import os
import re
import subprocess

import pytest
from board import streams
from support.boards import board
from support.program import BUILD, FAULTY, POCL7, PROGRAM, ROOT, environment, faulty_environment, script
from support.quick_driver import quick_environment, run_quick
from support.repro import PRELOAD, compiled
from support.servers import board_server

CASE, SWITCHES = "sub_fill/plain.inner", "fill:sub_origin_dropped"
# A driver that loses every fill once it has refused one.
SPOILED_BY_AN_ERROR = """
#define _GNU_SOURCE
#include <dlfcn.h>
typedef long W;
int clEnqueueFillBuffer(W a, W b, W c, W d, W e, W f, W g, W h, W i) {
  static int spoiled;
  int (*fill)(W, W, W, W, W, W, W, W, W) = dlsym(RTLD_NEXT, "clEnqueueFillBuffer");
  int error = spoiled && f > d ? fill(a, b, c, d, e, d, g, h, i) : fill(a, b, c, d, e, f, g, h, i);
  spoiled |= error;
  return error;
}
"""


def bug(folder, switches, *arguments, library=FAULTY, env=None):
    options = ["--program", PROGRAM, "--max-memory", "1M", "-o", folder / "bug.c", *arguments]
    return board("bug", *["--library", library] * bool(library), *options, env=env or quick_environment(switches))


def calls_in(source):
    return re.findall(r"\bcl(?:Enqueue|Create)\w+", source)


@pytest.fixture(scope="session")
def reduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bug")
    done = bug(folder, SWITCHES, CASE, "--other-env", "FAULTY_DRIVER=")
    assert done.code == 0, done.err
    return compiled(folder / "bug.c"), (folder / "bug.txt").read_text()


@pytest.mark.xdist_group("reduced")
def test_the_program_is_short_and_plain_and_the_text_has_the_facts(reduced):
    program, text = reduced
    assert program.lines < 50 and "random_word" not in program.source
    assert calls_in(program.source)[2:] == [
        "clCreateBuffer",
        "clCreateSubBuffer",
        "clEnqueueFillBuffer",
        "clEnqueueReadBuffer",
    ]
    assert re.search(r"element \d+: expected \d+, found \d+\n$", program.on_quick(SWITCHES).stderr)
    assert [program.on_quick(switches).returncode for switches in (SWITCHES, "")] == [1, 0]
    for row in ("Device: +\\S", "Fails when: .*clCreateSubBuffer", "Passes when: .*parent", "Rule: .*sub-buffer"):
        assert re.search(row, text, re.DOTALL), text
    assert re.search(r"Result: +failed in (\d+) of \1 runs?\nOther driver: passed in (\d) of \2 run", text)


@pytest.mark.xdist_group("reduced")
def test_git_bisect_finds_the_commit_and_skips_those_that_do_not_load(reduced, tmp_path):
    def git(*words):
        command = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words]
        return subprocess.run(command, env=faulty_environment(""), capture_output=True, text=True, check=True).stdout

    exits = "void exit(int); __attribute__((constructor)) void start(void) { exit(1); }"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", tmp_path / "exits.so"], input=exits.encode(), check=True)
    working = (POCL7 / "etc/OpenCL/vendors/pocl.icd").read_text()
    history = [("", working)] * 3 + [("", f"{tmp_path}/exits.so"), ("", "missing.so"), ("", working)]
    git("init", "-q")
    for number, (switches, library) in enumerate(history + [(SWITCHES, working)] * 3):
        (tmp_path / "switches").write_text(switches)
        (tmp_path / "driver.icd").write_text(library)
        git("add", "switches", "driver.icd")
        git("commit", "-q", "--no-gpg-sign", "--allow-empty", "-m", f"Commit {number}")
    settings = f"FAULTY_DRIVER=$(cat switches) OCL_ICD_VENDORS=$PWD/driver.icd LD_PRELOAD={PRELOAD}"
    git("bisect", "start", "HEAD", "HEAD~8")
    git("bisect", "run", script(tmp_path / "step", f"#!/bin/sh\n{settings} exec {reduced[0].program}\n"))
    log = git("bisect", "log")
    assert re.search(r"# first bad commit: \S+ Commit 6", log) and re.search(r"# skip: \S+ Commit [34]", log), log


def test_a_result_file_gives_the_cases_and_the_options_and_a_crash_has_a_backtrace(tmp_path):
    switches = "read_rect:crash,write_rect:exact_fit_refused"
    assert run_quick(
        switches, "--output", tmp_path / "run.tap", "--seed", "7", "sub_read_rect", "rect_exact_write"
    ).code
    done = bug(tmp_path, switches, tmp_path / "run.tap", library=None)
    assert done.code == 0, done.err
    crash, refusal = (compiled(tmp_path / f"bug-{number}.c") for number in (1, 2))
    assert calls_in(crash.source)[2:] == ["clCreateBuffer", "clEnqueueReadBufferRect"]
    assert [one.on_quick(both).returncode for one in (crash, refusal) for both in (switches, "")] == [1, 0, 1, 0]
    assert re.search(r"Backtrace:\n.*faulty", (tmp_path / "bug-1.txt").read_text(), re.DOTALL)
    done = bug(tmp_path, switches, tmp_path / "run.tap", "--fault", "3")
    assert done.code == 2 and "has no fault 3; it has 2 faults" in done.err


def test_what_does_not_fail_is_said_and_nothing_is_written(tmp_path):
    done = bug(tmp_path, "", ROOT / "tests/formats/0.2.0/findings.tap", "--fault", "1", "--after", "sub_write")
    assert done.code == 1 and "is not reproduced" in done.err and "passes by itself" in done.err
    # The programs run on a correct driver, as if the fault depended on something that the trace lacks.
    wrapper = script(tmp_path / "wrapper", f'#!/bin/sh\nFAULTY_DRIVER={SWITCHES} exec {PROGRAM} "$@"\n')
    done = bug(tmp_path, "", CASE, "--program", wrapper)
    assert done.code == 1 and "a program that makes the same calls does not" in done.err
    assert list(tmp_path.iterdir()) == [wrapper]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["no_such_test/all"], 2, "no_such_test"),
        (["missing.tap"], 2, "no result file and no TEST/CASE"),
        ([CASE, "--fault", "1"], 2, "no result file"),
        ([CASE, "-o", "bug.txt"], 2, "ends in .c"),
        ([CASE, "--program", "missing"], 2, "no program 'missing'"),
        ([CASE, "--library", "missing.so"], 3, "Bail out!"),
        ([CASE, "--cc", "missing-cc"], 3, "cannot start the C compiler"),
        ([CASE, "--cc", "cc -fno-such-option"], 3, "cannot build the program"),
        ([ROOT / "tests/formats/0.2.0/clean.tap"], 2, "nothing to reproduce"),
    ],
)
def test_bad_input_gets_a_clear_error(tmp_path, monkeypatch, arguments, code, words):
    monkeypatch.setattr(os, "environ", quick_environment(SWITCHES))
    done = streams.board("bug", "--program", PROGRAM, "--library", FAULTY, "-o", "bug.c", *arguments, cwd=tmp_path)
    assert done.code == code and words in done.err and list(tmp_path.iterdir()) == []


@pytest.mark.exhaustive
def test_a_fault_in_every_nth_call_gets_a_loop(tmp_path):
    done = bug(tmp_path, "fill:lost_rarely", "fill_pattern_4")
    program = compiled(tmp_path / "bug.c")
    assert done.code == 0 and program.lines < 60 and program.source.count("clEnqueueFillBuffer") == 1
    assert [program.on_quick(switches).returncode for switches in ("fill:lost_rarely", "")] == [1, 0]


@pytest.mark.exhaustive
def test_a_fault_that_needs_an_earlier_case_gets_it(tmp_path):
    library, real = tmp_path / "spoiled.so", BUILD / "tests/libhost_driver.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-o", library, "-Wl,--no-as-needed", real]
    subprocess.run([*command, f"-Wl,-rpath,{real.parent}"], input=SPOILED_BY_AN_ERROR.encode(), check=True)
    done = bug(tmp_path, "", "sub_fill/plain.at_start", "--after", "fill_pattern_errors", library=library)
    assert done.code == 0, done.err
    source = (tmp_path / "bug.c").read_text()
    assert source.count("clEnqueueFillBuffer") == 2 and "CL_INVALID_VALUE" in source and source.count("\n") < 60


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("driver", "case", "other", "message"),
    [
        ("pocl3", "image_2d_kernel_read/r.half_float", "pocl7", r"expected -?\d+\.\d+, found"),
        ("pocl3", "transfer_model/episode_0", "pocl7", "Backtrace"),
    ],
)
def test_a_fault_of_a_real_driver(tmp_path, driver, case, other, message):
    done = bug(tmp_path, "", case, library=None, env=environment(driver))
    assert done.code == 0, done.err
    program = compiled(tmp_path / "bug.c")
    assert program.lines < 80 and [program.on(one).returncode for one in (driver, other)] == [1, 0]
    assert re.search(message, (tmp_path / "bug.txt").read_text())


@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", ["openssh", "adbd"])
def test_on_a_board(tmp_path, monkeypatch, kind):
    """With an abort, since the faulty driver's crash removes the handler that prints the backtrace."""
    settings = quick_environment("read_rect:abort")
    given = [f"--env={name}={settings[name]}" for name in ("FAULTY_DRIVER", "LD_LIBRARY_PATH")]
    with board_server(kind, tmp_path, monkeypatch) as server:
        done = bug(tmp_path, "", "sub_read_rect/plain.inner", *server.other_words, *given, env=os.environ)
        assert done.code == 0 and server.leftovers() == [], done.err
    program = compiled(tmp_path / "bug.c")
    assert program.lines < 50 and [program.on_quick(one).returncode for one in ("read_rect:abort", "")] == [1, 0]
    assert re.search(r"Backtrace:\n.*libfaulty_driver", (tmp_path / "bug.txt").read_text(), re.DOTALL)
