"""Spare workers, which start ahead of need once a graphics card has failed a test."""

import os
import re
import signal
import time

import pytest
from support.program import Run, processes_in_session, run_faulty, running_faulty, wait_until

# With no compiler the driver starts no processes of its own.
CARD = "gpu,huge_limits,no_compiler"
# The first fails, the second hangs, and the third makes no call that is at fault.
FAULTS = "fill:lost,copy_rect:hang"
TESTS = ("fill_pattern_4/size_4", "sub_copy_rect/plain.inner", "sub_buffer_to_image")


def workers(child):
    """The oldest first."""

    def start(pid):
        with open(f"/proc/{pid}/stat") as stat:
            return int(stat.read().rpartition(")")[2].split()[19]), pid

    wait_until(lambda: len(processes_in_session(child.pid)) == 5, 30)
    return sorted(set(processes_in_session(child.pid)) - {child.pid}, key=start)


def ended(child):
    out = child.communicate()[0]
    return Run(child.returncode, out, "")


def test_spare_takes_over():
    with running_faulty(f"{CARD},{FAULTS},buffer_to_image:print_pid", *TESTS, text=True) as child:
        current, first_spare, *_ = workers(child)
        os.kill(current, signal.SIGKILL)
        done = ended(child)
    assert done.statuses == ["fail", "fail", "pass"]
    assert set(re.findall(r"output: pid (\d+)", done.out)) == {str(first_spare)}


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP, signal.SIGRTMIN], ids=["dead", "stuck", "reset"])
def test_unfit_spare_costs_no_result(harm):
    with running_faulty(f"{CARD},{FAULTS},any:lost_after_reset", *TESTS, text=True) as child:
        current, first_spare, *_ = workers(child)
        os.kill(first_spare, harm)
        os.kill(current, signal.SIGKILL)
        done = ended(child)
    assert done.statuses == ["fail", "fail", "pass"]
    assert [line.split(":")[0] for line in done.results[TESTS[2]].comments] == ["run", "time"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_spare_outlives_the_supervisor(number):
    with running_faulty(f"{CARD},{FAULTS}", *TESTS, text=True) as child:
        workers(child)
        child.send_signal(number)
        assert child.wait(30) == -number


@pytest.mark.parametrize("lock", ["waits_for", "locks"])
def test_card_for_one_process_at_a_time(lock, tmp_path):
    done = run_faulty(f"{CARD},fill:lost,{lock}:{tmp_path}/device", "fill_pattern_[1248]", "sub_map")
    assert done.statuses == ["fail"] * 4 + ["pass"]
    assert all("wrong data" in done.results[name].text for name in done.named("fail"))


@pytest.mark.parametrize(
    "switches, options, spares",
    [
        (f"{CARD},{FAULTS}", [], True),
        (f"{CARD},copy_rect:hang", ["--exclude", TESTS[2]], False),
        (f"{CARD},{FAULTS}", ["--isolate"], False),
        (f"{CARD},{FAULTS}", ["--full"], False),
        (f"huge_limits,no_compiler,{FAULTS}", [], False),
        (f"gpu,small_memory,no_compiler,{FAULTS}", ["--max-memory", "1M"], False),
    ],
    ids=["card", "nothing_failed_yet", "isolate", "full", "shared_memory", "small_card"],
)
def test_where_spares_start(switches, options, spares):
    most = 0
    with running_faulty(switches, "--timeout", "2", *options, *TESTS, text=True) as child:
        while child.poll() is None:
            most = max(most, len(processes_in_session(child.pid)) - 1)
            time.sleep(0.05)
        assert "timeout: " in ended(child).results["sub_copy_rect"].text
    assert most > 1 if spares else most == 1
