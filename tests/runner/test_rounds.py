"""--repeat, --duration and --keep-going."""

import re
import signal
import time

import pytest
from support.quick_driver import Running, run_quick

ROUTES = "transfer_routes_plain"
BURN_IN = ["--max-memory", "1M", "ram_random"]


def measures(done):
    return {key: float(value) for _, key, value, _ in map(str.split, done.lines("measure"))}


@pytest.mark.parametrize("tests", [["flags_queries"], BURN_IN])
def test_duration_is_spent_although_the_last_tests_skip(tests):
    start = time.monotonic()
    done = run_quick("", "--duration", "1s", *tests, "p2p_amd_*", "image_2d_*")
    assert time.monotonic() - start >= 1 and done.code == 0 and len(done.named("pass")) == 1


def test_duration_is_spent_although_the_last_tests_skip_case_by_case():
    start = time.monotonic()
    done = run_quick("", "--duration", "1s", "flags_queries", "*_4gib*")
    assert time.monotonic() - start >= 1 and done.code == 0 and done.named("pass") == ["flags_queries"]
    assert any("is more than" in result.reason for result in done.results.values())


def test_look_at_the_last_test_raises_no_alarm():
    """Each case ends at its first object, as it would on a driver that refuses all."""
    done = run_quick("", "--duration", "0.01s", "flags_queries", "life_release_in_use_buffers")
    assert done.code == 0, done.failures()


def test_duration_is_not_kept_for_a_test_that_is_listed_as_skip(tmp_path):
    (tmp_path / "known.csv").write_text("sub_fill,Skip\nsub_map/*,Skip\n")
    start = time.monotonic()
    done = run_quick("", "--duration", "0.5s", "--expect", tmp_path / "known.csv", "sub_write", "sub_fill", "sub_map")
    assert time.monotonic() - start >= 0.5 and done.statuses == ["pass", "skip", "skip"]


def test_new_failure_ends_the_rounds():
    done = run_quick("read_rect:corrupts", "--repeat", "9", ROUTES)
    assert done.code == 1 and measures(done)["rounds"] == 1


@pytest.mark.parametrize("mistake, status", [("corrupts", "Fail"), ("crash", "Crash")])
def test_known_failure_does_not_end_the_rounds(tmp_path, mistake, status):
    (tmp_path / "known.csv").write_text(f"{ROUTES}/*.out_rect,{status}\n")
    done = run_quick(f"read_rect:{mistake}", "--repeat", "6", "--expect", tmp_path / "known.csv", f"{ROUTES}/in_map.*")
    assert done.statuses == ["known"] and measures(done)["rounds"] == 6 and len(done.lines("finding")) == 1


@pytest.mark.parametrize("tests", [[f"{ROUTES}/in_transfer.*"], BURN_IN], ids=["by_the_runner", "by_itself"])
@pytest.mark.parametrize("mistake", ["lost", "crash"])
def test_keep_going_counts_every_failed_round_and_says_no_more(tests, mistake):
    few, many = (run_quick(f"write:{mistake}", "--keep-going", "--repeat", rounds, *tests) for rounds in (10, 40))
    assert many.code == 1 and measures(many)["rounds"] == measures(many)["failed_rounds"] == 40
    assert "first_failure" in measures(many) and few.findings == many.findings
    lasting = [[line for line in done.out.splitlines() if not re.search("@|progress", line)] for done in (few, many)]
    assert len(lasting[0]) == len(lasting[1])


@pytest.mark.parametrize("tests", [[f"{ROUTES}/in_transfer.out_map"], BURN_IN], ids=["by_the_runner", "by_itself"])
def test_rare_failure_is_counted_and_its_rerun_reaches_it(tests):
    done = run_quick("write:lost_rarely", "--keep-going", "--repeat", "1100", "--arena", "16M", *tests)
    found = measures(done)
    assert done.code == 1 and found["rounds"] == 1100 and 1 <= found["failed_rounds"] < 100
    assert 0 < found["first_failure"] <= float(done.lines("time")[0].split()[1])
    again = run_quick("write:lost_rarely", *done.lines("rerun")[0].split()[1:])
    assert again.lines("fail")[0] == done.lines("fail")[0]


def test_sound_run_has_no_failed_round():
    found = measures(run_quick("", "--keep-going", "--repeat", "3", *BURN_IN))
    assert (found["rounds"], found["failed_rounds"]) == (3, 0) and "first_failure" not in found


def test_keep_going_lasts_through_crashes():
    start = time.monotonic()
    done = run_quick("write:crash", "--keep-going", "--duration", "1s", *BURN_IN)
    assert time.monotonic() - start >= 1 and done.code == 1 and len(done.lines("crash")) == 1


def test_keep_going_gives_up_a_dead_device():
    done = run_quick("any:hang", "--keep-going", "--duration", "1h", "--timeout", "0.2", ROUTES, "sub_fill")
    assert done.statuses == ["fail", "fail"] and "the device is dead" in done.results["sub_fill"].text


def test_burn_in_that_is_stopped_keeps_its_failure():
    with Running("write:lost", "--keep-going", "--duration", "1h", *BURN_IN) as running:
        assert running.reaches("# fail: ")
        done = running.end(signal.SIGINT)
    assert "\nnot ok 1 ram_random\n" in done.out


def test_crash_while_the_cases_are_counted_fails_its_test():
    done = run_quick("shared_context:crash", "--duration", "0.2s", "sub_write", "sub_siblings_two_devices")
    assert done.statuses == ["pass", "fail"] and "clCreateContext" in done.lines("crash")[0]
