"""Sizing the bulk work by the device's speed. In simulated time only the slow board takes any time at all."""

import pytest
from faults.planted import FAULTS
from support.program import run_faulty

from runner.result_files import cut_after

FAST = "simulated_time"
SLOW = "simulated_time,slow_board"
ALLOC = "alloc_single_buffer_blocking"


def reached(done, test=ALLOC):
    return next(line.split(maxsplit=2)[2] for line in done.results[test].lines("measure") if " reached " in line)


def limits_in_summary(done):
    return [line for line in done.lines("summary") if line.startswith("limited")]


def test_fast_device_gets_the_whole_budget():
    done = run_faulty(FAST, ALLOC)
    assert (done.lines("bulk"), reached(done), limits_in_summary(done)) == (["256M, the whole budget"], "256 MiB", [])


@pytest.mark.parametrize(("options", "mib"), [([], 4), (["--quick"], 1)])
def test_slow_device_gets_less_and_the_user_is_told(options, mib):
    done = run_faulty(SLOW, *options, ALLOC)
    assert (done.statuses, reached(done)) == (["pass"], f"{mib} MiB")
    assert done.lines("bulk")[0].startswith(f"{mib}M, limited by the device's speed")
    assert f"bulk work to {mib} MiB" in limits_in_summary(done)[0]


@pytest.mark.parametrize("options", ["--max-memory 32M", "--bulk-size 32M", "--full --max-memory 32M"])
def test_given_size_is_obeyed(options):
    done = run_faulty(SLOW, *options.split(), ALLOC)
    assert (done.lines("bulk"), reached(done)) == ([], "32 MiB")


def test_rerun_line_keeps_the_size_on_a_faster_device():
    first = run_faulty(f"{SLOW},fill:lost", "speed_fill")
    options = first.lines("rerun")[0].split()[1:-1]
    assert reached(run_faulty(FAST, *options, ALLOC)) == "4 MiB"


def test_resumed_run_keeps_the_size(tmp_path):
    arguments = ["--output", tmp_path / "run.tap", "sub_write/plain.inner", ALLOC]
    run_faulty(SLOW, *arguments)
    cut_after(tmp_path / "run.tap", "ok 1 sub_write\n")
    done = run_faulty(FAST, *arguments, "--resume")
    assert (done.statuses, reached(done), len(done.lines("bulk"))) == (["pass", "pass"], "4 MiB", 1)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("options", "state"), [([], "ok"), (["--bulk-size", "4M"], "untested")])
def test_limited_run_does_not_vouch_for_the_memory(options, state):
    features = run_faulty(FAST, *options, "ram_*").lines("feature")
    assert [line.split()[1].rstrip(";") for line in features if line.startswith("ram ")] == [state]


def test_crash_while_the_device_is_timed_is_left_to_the_tests():
    done = run_faulty("pattern_check_v1:crash", "sub_write/plain.inner", "speed_kernel_read")
    assert "could not be timed" in done.lines("bulk")[0]
    assert done.results["speed_kernel_read"].status == "fail"


FAR = [fault for fault in FAULTS if "_far_" in fault.tests and "--full" not in fault.options]


@pytest.mark.exhaustive
@pytest.mark.parametrize("fault", FAR, ids=lambda fault: fault.name)
def test_far_offsets_keep_their_reach_at_the_smallest_size(fault):
    assert set(fault.run("--bulk-size", "1M", *fault.tests.split()).statuses) == {"fail"}
