"""--repeat, --duration and --keep-going with real workers. tests/unit has how rounds and time are shared."""

import re
import signal
import time

import pytest
from support.quick_driver import Running, run_quick

ROUTES = "transfer_routes_plain"
BURN_IN = ["--max-memory", "1M", "ram_random"]


def measures(done):
    return {key: float(value) for _, key, value, _ in map(str.split, done.lines("measure"))}


@pytest.mark.parametrize("first", [["flags_queries"], BURN_IN])
@pytest.mark.parametrize("skipping", [["p2p_amd_*", "image_2d_*"], ["*_4gib*"]], ids=["by_needs", "case_by_case"])
def test_duration_is_spent_although_the_last_tests_skip(first, skipping):
    # Load can only make the run longer.
    start = time.monotonic()
    done = run_quick("", "--duration", "0.4s", *first, *skipping)
    assert time.monotonic() - start >= 0.4 and done.code == 0 and len(done.named("pass")) == 1
    assert any("is more than" in result.reason for result in done.results.values()) == (skipping == ["*_4gib*"])


def test_preview_of_the_last_test_raises_no_alarm():
    """Each case ends at its first object, as it would on a driver that refuses all."""
    done = run_quick("", "--duration", "0.01s", "flags_queries", "life_release_in_use_buffers")
    assert done.code == 0, done.failures()


@pytest.mark.parametrize("tests", [[f"{ROUTES}/in_transfer.*"], BURN_IN], ids=["by_the_runner", "by_itself"])
@pytest.mark.parametrize("mistake", ["lost", "crash"])
def test_keep_going_counts_every_failed_round_and_says_no_more(tests, mistake):
    few, many = (run_quick(f"write:{mistake}", "--keep-going", "--repeat", rounds, *tests) for rounds in (5, 12))
    assert many.code == 1 and measures(many)["rounds"] == measures(many)["failed_rounds"] == 12
    assert "first_failure" in measures(many) and few.findings == many.findings
    lasting = [[line for line in done.out.splitlines() if not re.search("@|progress", line)] for done in (few, many)]
    assert len(lasting[0]) == len(lasting[1])


@pytest.mark.parametrize("tests", [[f"{ROUTES}/in_transfer.out_map"], BURN_IN], ids=["by_the_runner", "by_itself"])
def test_rare_failure_is_counted_and_its_rerun_reaches_it(tests):
    done = run_quick("write:lost_rarely", "--keep-going", "--repeat", "1100", "--arena", "16M", *tests)
    found = measures(done)
    assert done.code == 1 and found["rounds"] == 1100 and 1 <= found["failed_rounds"] < 100
    assert found["first_failure"] > 0
    again = run_quick("write:lost_rarely", *done.lines("rerun")[0].split()[1:])
    assert again.lines("fail")[0] == done.lines("fail")[0]


def test_sound_run_has_no_failed_round():
    found = measures(run_quick("", "--keep-going", "--repeat", "3", *BURN_IN))
    assert (found["rounds"], found["failed_rounds"]) == (3, 0) and "first_failure" not in found


def test_known_failure_of_a_burn_in_does_not_end_its_rounds(tmp_path):
    (tmp_path / "known.csv").write_text("ram_random,Fail\n")
    done = run_quick("write:lost", "--repeat", "6", "--expect", tmp_path / "known.csv", *BURN_IN)
    assert done.statuses == ["known"] and measures(done)["rounds"] == 6 and len(done.lines("finding")) == 1


def test_burn_in_that_is_stopped_keeps_its_failure_its_map_and_its_rounds():
    with Running("write:stuck_bit", "--keep-going", "--duration", "1h", *BURN_IN) as running:
        # The third failure comes after two rounds have ended.
        assert all(running.reaches("# fail: ") for _ in range(3))
        done = running.end(signal.SIGINT)
    assert "\nnot ok 1 ram_random\n" in done.out and " --repeat " in done.lines("rerun")[0]
    assert any(note.startswith("errors start at 0x1231 to 0x1231: ") for note in done.lines("note"))


def test_crash_while_the_cases_are_counted_fails_its_test():
    done = run_quick("shared_context:crash", "--duration", "0.2s", "sub_write", "sub_siblings_two_devices")
    assert done.statuses == ["pass", "fail"] and "clCreateContext" in done.lines("crash")[0]
