"""Drivers that misbehave, and runs that are cut off."""

import contextlib
import signal
import subprocess
from pathlib import Path

import pytest
from support.program import processes_in_session, running_faulty, wait_until
from support.quick_driver import run_quick

from runner.timeouts import run_faulty_with_timeout, run_quick_with_timeout

# Only the middle one fills.
THREE = ("sub_write/plain.inner", "sub_fill/plain.inner", "sub_map/plain.inner")


@pytest.mark.parametrize(
    "misbehaviour, cause",
    [
        ("crash", "crash: the worker died of signal 11"),
        ("crash_on_thread", "crash: the worker died of signal 7"),
        ("killed", "crash: the worker died of signal 9"),
        ("exit", "crash: the driver ended the worker with exit status 0"),
        ("hang", "timeout: no progress for 0.3 s"),
        ("stop", "timeout: no progress for 0.3 s"),
        ("flood", "timeout: no progress for 0.3 s"),
    ],
)
def test_lost_worker_costs_one_result(misbehaviour, cause):
    done = run_quick_with_timeout(f"fill:{misbehaviour}", *THREE)
    assert done.code == 1 and done.statuses == ["pass", "fail", "pass"]
    assert cause in done.out and "in or after clEnqueueFillBuffer(queue0, sub" in done.results["sub_fill"].text
    assert len(done.out) < 10000 and done.err == ""


def test_what_the_driver_prints_stays_a_comment():
    done = run_quick("platforms:print,fill:print,hostile_names", "--lava", *THREE)
    assert done.code == 0 and done.statuses == ["pass"] * 3 and done.err == ""
    assert "output: ok 1 no newlinenot ok 98 on stderr" in done.out
    assert r"device: bad # SKIP name\x0aok 7 fake\x0d\xff\xc0 \x3cLAVA_SIGNAL_X> café" in done.out
    assert done.out.count("<LAVA") == 3 and "\033" not in done.out


def test_slow_progress_is_no_hang():
    # Together its calls take several times the limit.
    assert run_quick_with_timeout("any:slow", "sub_copy_between_siblings").named("pass") != []


def test_build_gets_ten_times_as_long():
    assert "no progress for 3 s" in run_faulty_with_timeout("build:hang", "flags_read_write_plain").out


def test_dead_device_fails_the_rest_at_once():
    done = run_quick_with_timeout("any:hang", "fill_pattern_[0-9]*")
    texts = [result.text for result in done.results.values()]
    assert done.statuses == ["fail"] * 8
    assert ["timeout: " in text for text in texts] == [True] * 3 + [False] * 5
    assert all("the device is dead" in text for text in texts[3:])


@pytest.mark.parametrize("switches, options, starts", [("", [], 1), ("", ["--isolate"], 3), ("fill:lost", [], 2)])
def test_how_often_the_driver_starts(switches, options, starts):
    assert run_quick(f"platforms:print_pid,{switches}", *options, *THREE).out.count("output: pid") == starts


def test_no_fork():
    done = run_quick("fill:lost,platforms:print", "--no-fork", *THREE)
    assert done.statuses == ["pass", "fail", "pass"] and "not ok 99 fake" in done.err
    assert run_quick("fill:crash", "--no-fork", *THREE).code == -signal.SIGSEGV
    assert run_quick("fill:exit", "--no-fork", *THREE).code == 3


def test_driver_that_keeps_host_pointers_is_no_failure():
    done = run_quick("destructor:never", "flags_read_only_transfers", "sub_read")
    assert done.code == 0 and done.out.count("never let go") == 1


@contextlib.contextmanager
def hanging(switch="fill:hang_with_child", processes=3):
    with running_faulty(switch, "--timeout", "1h", "sub_fill", stderr=subprocess.PIPE, bufsize=0) as child:
        assert b"# run: sub_fill\n" in iter(child.stdout.readline, b"")
        wait_until(lambda: len(processes_in_session(child.pid)) >= processes)
        yield child


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_the_run_and_leaves_no_process(number):
    with hanging() as child:
        child.send_signal(number)
        assert child.wait() == -number
        assert child.stdout.read().decode().endswith(f"Bail out! stopped by signal {number:d}\n")


def test_closed_stdout_ends_the_run_and_leaves_no_process():
    with hanging() as child:
        child.stdout.close()
        assert child.wait() == 3 and b"stdout" in child.stderr.read()


def test_worker_offers_itself_first_and_dies_with_the_supervisor():
    with hanging("fill:hang", processes=2) as child:
        scores = {
            Path(f"/proc/{pid}/oom_score_adj").read_text()
            for pid in processes_in_session(child.pid)
            if pid != child.pid
        }
        assert scores == {"1000\n"}
        child.kill()


def test_full_disk():
    done = run_quick("", "--output", "/dev/full", "sub_fill")
    assert done.code == 3 and "Bail out! cannot write '/dev/full': No space left" in done.out
