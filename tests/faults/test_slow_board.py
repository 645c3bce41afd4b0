"""Slowness earns no pass: on a board that takes 25 ms for each command, faults of order and lifetime still show."""

import re
from concurrent.futures import ThreadPoolExecutor

from support.program import FAULTY, faulty_environment, listed_tests, run, run_faulty

from faults.planted.memory_api import EARLY
from faults.planted.order import FAULTS


def all_at_once(function, items):
    """These runs mostly sleep."""
    with ThreadPoolExecutor(24) as pool:
        return list(zip(items, pool.map(function, items)))


def test_faults_of_order_and_lifetime_are_caught():
    def attempt(fault):
        cases = [f"{test}/{fault.telling_case}" for test in fault.tests.split()]
        return run_faulty(f"slow_board,{fault.switches}", *fault.options.split(), *cases)

    missed = [
        (fault.switches, name, result.status, result.reason)
        for fault, done in all_at_once(attempt, FAULTS)
        for name, result in done.results.items()
        if result.status != "fail" or not re.search(fault.message, result.text)
    ]
    assert missed == []


def test_board_that_is_only_slow_passes():
    names = listed_tests("order_*", "life_*", "svm_enqueue_free", "*_wait_list", "*_reuse")
    # Further places in a wait list, and most loops for leaks, would take minutes.
    lengthy = ["--exclude=order_*/*_of_*", "--exclude=life_leak_small_*/[!f]*", "--exclude=life_leak_large_*/[!fs]*"]

    def attempt(name):
        return run_faulty("slow_board,amd" if "amd" in name else "slow_board", "--max-memory", "16M", *lengthy, name)

    assert [(name, done.out) for name, done in all_at_once(attempt, names) if done.statuses != ["pass"]] == []


def test_one_stall_does_not_hide_a_blocking_call_that_returns_early():
    cases = {"read": "order_blocking_buffers/read", "usm_copy": "usm_order/host.blocking_copy"}
    for call, case in cases.items():
        done = run_faulty(f"{call}:stalls_once_returns_early", case)
        assert done.statuses == ["fail"] and EARLY in done.out, done.out


def test_a_late_thread_does_not_hide_a_release_that_frees_too_soon():
    env = faulty_environment("destructor:at_release", LD_PRELOAD=str(FAULTY.with_name("liblate_threads.so")))
    done = run("--library", FAULTY, "--max-memory", "16M", "life_release_in_use_buffers/copy", env=env)
    assert done.statuses == ["fail"] and "was destroyed while" in done.out, done.out


def who_set_the_gates(switches):
    done = run_faulty(f"print_gates,{switches}", "model_buffers/gated_0")
    assert done.statuses == ["pass"], done.out
    return re.findall(r"gate \d+ set by (.*)", done.out)


def test_episode_whose_gate_was_opened_for_a_slow_call_is_played_again():
    setters = who_set_the_gates("fill:slow")
    assert (setters[0], setters[-1]) == ("a thread", "the test")


def test_episode_passes_on_a_driver_that_blocks_until_the_gate_opens():
    assert set(who_set_the_gates("fill:blocks")) == {"a thread"}
