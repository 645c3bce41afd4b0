"""Drivers that eat memory, lose their device or repeat themselves, and hosts that get in the way."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support.builds import HOST_DRIVER
from support.program import FAULTY, PROGRAM, listed_tests, run, run_faulty, wait_until
from support.quick_driver import LIBRARY, Running, quick_environment, run_quick

FILL = "sub_fill/plain.inner"
THREE = ("sub_write", FILL, "sub_map")


@pytest.mark.exhaustive
def test_worker_that_eats_memory_costs_one_result():
    done = run_quick("fill:eats_memory", "--max-memory", "1M", "--arena", "1M", *THREE)
    assert done.statuses == ["pass", "fail", "pass"]
    assert re.search(r"crash: the worker's memory grew by .*clEnqueueFillBuffer", done.out)


@pytest.mark.exhaustive
def test_memory_within_a_large_budget_is_no_alarm():
    sizes = {"HOST_DRIVER_GLOBAL_MEMORY": str(4 << 30), "HOST_DRIVER_MAX_ALLOC": str(1280 << 20)}
    done = run(*LIBRARY, "--full", "alloc_single_buffer_blocking", env={**quick_environment(""), **sizes})
    assert done.statuses == ["pass"] and "alloc_single_buffer_blocking reached 1280 MiB" in done.lines("measure")


def worker_in_first_test(running):
    """Takes the switches platforms:print_pid and fill:hang."""
    assert running.reaches("# output: pid")
    worker = int(running.out.split()[-1])
    assert running.reaches("# run: sub_fill")
    return worker


def test_device_that_does_not_come_back_is_given_up_briefly_and_is_never_known(tmp_path):
    (tmp_path / "known.csv").write_text("*,Flake\n")
    tests = ["sub_fill", "sub_map", "image_2d_*"]
    switches = f"platforms:print_pid,fill:hang,gone_if:{tmp_path}/gone"
    with Running(switches, "--expect", tmp_path / "known.csv", *tests) as running:
        worker = worker_in_first_test(running)
        (tmp_path / "gone").touch()
        os.kill(worker, signal.SIGKILL)
        done = running.end()
    rest = listed_tests(*tests)[1:]
    # The first fails too if the kill came within one of its cases, for the others are still to run.
    assert done.code == 1 and done.named("fail") in (rest, ["sub_fill", *rest])
    assert done.out.count("no OpenCL device found") == 1
    assert all(len(done.results[name].text) < 200 for name in rest[1:])


def test_another_device_does_not_stand_in_for_a_lost_one(tmp_path):
    loader = tmp_path / "libOpenCL.so.1"
    loader.symlink_to(HOST_DRIVER)
    env = {**quick_environment("platforms:print_pid,fill:hang"), "LD_LIBRARY_PATH": f"{tmp_path}:{FAULTY.parent}"}
    with Running("", "sub_fill", "sub_map", env=env) as running:
        worker = worker_in_first_test(running)
        loader.unlink()
        loader.write_bytes(HOST_DRIVER.read_bytes().replace(b"host memory 0", b"host memory 9"))
        os.kill(worker, signal.SIGKILL)
        done = running.end()
    assert done.statuses == ["fail", "fail"] and "another device has taken this one's place" in done.out


def test_repeated_message_is_shown_once_and_counted_across_workers():
    counts = []
    for more in ([], ["--isolate"]):
        done = run_quick("any:repeats", *more, *THREE)
        first, last = [line for line in done.out.splitlines() if "the same warning" in line]
        assert done.code == 0 and first == "# output: faulty driver: the same warning again"
        counts.append(int(re.match(r"# output: (\d+) times in all: faulty", last)[1]))
    assert counts[1] >= counts[0] > 20


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def test_ctrl_z_suspends_the_worker_too():
    # A group of its own in our session, as a shell's job has: an orphaned group would not stop.
    command = [PROGRAM, *LIBRARY, "sub_fill"]
    env = quick_environment("platforms:print_pid,fill:hang")
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, process_group=0) as child:
        try:
            both = [child.pid, int(next(line for line in child.stdout if "output: pid" in line).split()[-1])]
            for _ in range(2):
                child.send_signal(signal.SIGTSTP)
                wait_until(lambda: [state(pid) for pid in both] == ["T", "T"])
                child.send_signal(signal.SIGCONT)
                wait_until(lambda: "T" not in [state(pid) for pid in both])
        finally:
            child.kill()


def test_shutdown_that_reaches_the_worker_too_fails_no_test(tmp_path):
    arguments = ["--output", tmp_path / "run.tap", "sub_fill"]
    with Running("fill:hang", *arguments) as running:
        assert running.reaches("# run: ")
        running.child.send_signal(signal.SIGSTOP)
        for pid in running.processes():
            os.kill(pid, signal.SIGTERM)
        assert running.end(signal.SIGCONT).code == -signal.SIGTERM
    assert run_quick("", *arguments, "--resume").code == 0


@pytest.mark.parametrize("kib, code", [(128, 3), (512, 3), (1024, 0)])
def test_small_stack_is_named_or_is_enough(kib, code):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (kib << 10, kib << 10))

    done = run_quick("", *THREE, preexec_fn=limit)
    assert done.code == code and ("ulimit -s" in done.err) == (code == 3)
    assert run("--list", preexec_fn=limit).code == 0


def test_host_without_threads_to_give_fails_no_test():
    def limit():
        # The stack of a new thread is as large as this limit, and so does not fit.
        resource.setrlimit(resource.RLIMIT_STACK, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    done = run_quick("", "--max-memory", "1M", "*_threads*", "order_user_event_buffers/fill", preexec_fn=limit)
    assert done.code == 0 and done.results["transfer_threads"].reason == "the host has no thread to give"


def test_arena_beyond_the_free_memory_does_not_starve_the_tests_and_is_named():
    arena = ["--arena", os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    assert "ram_address size 8 MiB" in run_quick("", *arena, "--max-memory", "8M", "ram_address").lines("measure")
    env = {**quick_environment(""), "HOST_DRIVER_GLOBAL_MEMORY": str(1 << 44), "HOST_DRIVER_MAX_ALLOC": str(1 << 42)}
    done = run(*LIBRARY, *arena, "--full", "--alloc-percent", "1", "--no-fill", "alloc_single_buffer_blocking", env=env)
    assert "by the host's free memory; a smaller --arena leaves more" in done.out


@pytest.mark.exhaustive
def test_no_case_crashes_on_its_way_out_after_its_first_command():
    done = run_faulty("any:unimplemented", "--max-memory", "4M")
    assert done.statuses.count("skip") > 400 and done.lines("crash") == []
