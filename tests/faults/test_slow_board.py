"""Slowness earns no pass: on a board that takes 25 ms for each command, faults of order and lifetime still show.

All of this runs in simulated time, in which the program's waits and the board's delays are exact.
"""

import re

import pytest
from support.program import FAULTY, faulty_environment, listed_tests, run, run_faulty

from faults.planted import order
from faults.planted.fault import EARLY, Fault

FAULTS = [
    *order.FAULTS,
    Fault("usm_free:at_once", "usm_free", EARLY, slow_case="host.source"),
    Fault("usm_fill:waits_dropped", "usm_order", EARLY, slow_case="host.fill"),
]


def run_slow(switches, *arguments):
    return run_faulty(f"slow_board,simulated_time,{switches}", "--max-memory", "16M", *arguments)


@pytest.mark.exhaustive
@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_fault_of_order_or_lifetime_is_caught(fault):
    done = run_slow(fault.switches, *(f"{test}/{fault.slow_case}" for test in fault.tests.split()))
    assert set(done.statuses) == {"fail"}, done.out
    assert [name for name, result in done.results.items() if not re.search(fault.message, result.text)] == []


@pytest.mark.exhaustive
def test_board_that_is_only_slow_passes():
    tests = ["order_*", "life_*", "svm_enqueue_free", "*_wait_list", "*_reuse", "--exclude=p2p_amd_*"]
    # Further places in a wait list, and most loops for leaks, would take minutes.
    lengthy = ["--exclude=order_*/*_of_*", "--exclude=life_leak_small_*/[!f]*", "--exclude=life_leak_large_*/[!fs]*"]
    done = run_slow("", *tests, *lengthy)
    assert done.named("pass") == listed_tests(*tests), done.out


@pytest.mark.parametrize(
    "switches, cases",
    [
        ("amd", "p2p_amd_wait_list"),
        ("", "usm_order/host.* usm_free/host.*"),
        ("imports", "import_khr_order import_khr_closed import_*_descriptors import_khr_buffer/system_heap.map"),
    ],
    ids=["peers", "usm", "imports"],
)
def test_extensions_pass_on_a_board_that_is_only_slow(switches, cases):
    done = run_slow(switches, *cases.split())
    assert set(done.statuses) == {"pass"}, done.out


@pytest.mark.parametrize(
    "call, case", [("read", "order_blocking_buffers/read"), ("usm_copy", "usm_order/host.blocking_copy")]
)
def test_one_stall_does_not_hide_a_blocking_call_that_returns_early(call, case):
    done = run_faulty(f"simulated_time,{call}:stalls_once_returns_early", case)
    assert done.statuses == ["fail"] and EARLY in done.out, done.out


def test_a_late_thread_does_not_hide_a_release_that_frees_too_soon():
    late_threads = str(FAULTY.with_name("liblate_threads.so"))
    env = faulty_environment("slow_board,simulated_time,destructor:at_release", LD_PRELOAD=late_threads)
    done = run("--library", FAULTY, "--max-memory", "16M", "life_release_in_use_buffers/copy", env=env)
    assert done.statuses == ["fail"] and "was destroyed while" in done.out, done.out


def setters_of_user_events(switches):
    done = run_faulty(f"simulated_time,print_user_events,{switches}", "model_buffers/gated_0")
    assert done.statuses == ["pass"], done.out
    return re.findall(r"user event \d+ set by (.*)", done.out)


def test_sequence_whose_user_event_was_set_for_a_slow_call_is_run_again():
    setters = setters_of_user_events("fill:slow")
    assert (setters[0], setters[-1]) == ("a thread", "the test")


def test_two_gates_both_open_for_a_driver_that_blocks():
    done = run_faulty("simulated_time,write:blocks", "flight_wide_wait_lists/*_17")
    assert done.code == 0, done.failures()


def test_sequence_passes_on_a_driver_that_blocks_until_the_user_event_is_set():
    assert set(setters_of_user_events("fill:blocks")) == {"a thread"}
