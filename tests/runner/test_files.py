"""No file is damaged: not by another option, another run or a full disk."""

import itertools
import os
import resource
import shutil
import signal
import subprocess

import pytest
from support.program import PROGRAM, run
from support.quick_driver import LIBRARY, Running, quick_environment, run_quick

from runner.result_files import on_stdout

WRITTEN = ["--output", "--trace", "--save-kernel-binary"]
READ = ["--expect", "--kernel-binary", "--bitstream", "--library"]
CONTENT = "sub_fill,Flake\n"


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("first, second", [*itertools.product(WRITTEN, READ), *itertools.combinations(WRITTEN, 2)])
def test_one_file_for_two_options_is_refused(tmp_path, first, second, link):
    (tmp_path / "a").write_text(CONTENT)
    link(tmp_path / "a", tmp_path / "b")
    done = run_quick("", first, tmp_path / "a", second, tmp_path / "b", "sub_fill")
    assert (done.code, done.out) == (2, "") and first in done.err and second in done.err
    assert (tmp_path / "a").read_text() == CONTENT


@pytest.mark.parametrize("first, second", itertools.combinations(WRITTEN, 2))
def test_one_new_file_for_two_options_is_refused(tmp_path, first, second):
    done = run_quick("", first, "new", second, "./new", "sub_fill", cwd=tmp_path)
    assert (done.code, done.out) == (2, "") and first in done.err and second in done.err


@pytest.mark.parametrize("option", WRITTEN)
def test_stdout_and_the_program_are_not_written_over(tmp_path, option):
    program = shutil.copy(PROGRAM, tmp_path)
    assert "is also this program" in run(option, program, command=[program]).err
    with open(tmp_path / "out", "w") as out:
        done = subprocess.run([PROGRAM, option, out.name], stdout=out, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "is also stdout" in done.stderr


def test_saved_kernels_do_not_replace_a_special_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    done = run_quick("", "--save-kernel-binary", tmp_path / "pipe")
    assert done.code == 2 and "not a plain file" in done.err and (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("more", [[], ["--resume"]])
def test_second_run_on_one_file_is_refused(tmp_path, more):
    arguments = ["--output", tmp_path / "run.tap", "sub_write", "sub_fill"]
    with Running("fill:hang", *arguments) as first:
        assert first.reaches("# run: sub_fill")
        second = run_quick("", *arguments, *more)
        assert second.code == 2 and "another run is writing" in second.err
        first.end(signal.SIGTERM)
    assert run_quick("", *arguments, "--resume").statuses == ["pass", "pass"]


@pytest.mark.parametrize("switches", ["", "fill:lost"])
def test_disk_that_fills_at_any_point_neither_fails_a_test_nor_loses_a_failure(tmp_path, switches):
    journal = tmp_path / "run.tap"
    arguments = ["--output", journal, "sub_write/plain.inner", "sub_fill/plain.inner", "sub_map/plain.inner"]
    run_quick(switches, *arguments)
    whole = journal.read_text()
    for room in range(whole.index("# run: ") - 5, whole.index("ok 3"), 41):
        first = run_quick(
            switches, *arguments, preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        )
        assert first.code == 3 and "Bail out! cannot write" in first.out
        done = run_quick("", *arguments, "--resume")
        assert done.named("fail") == (["sub_fill"] if "# fail: " in first.out else []), first.out + done.out
        assert "the machine died" not in done.out and done.out == on_stdout(journal)


def test_output_to_a_pipe():
    command = [PROGRAM, *LIBRARY, "--output", "/dev/stderr", "sub_fill"]
    done = subprocess.run(command, env=quick_environment(""), capture_output=True)
    assert done.returncode == 0 and b"\nok 1 sub_fill\n" in done.stderr
    assert set(done.stdout.splitlines()) <= set(done.stderr.splitlines())
