"""A test that has never failed proves nothing: each is failed by a planted fault, and passes without it."""

import fnmatch
import re

import pytest
from support.program import listed_tests, run_faulty

from faults.planted import FAULTS


def family(test):
    return test.split("_")[0]


# The first fault of each family is in the basic tier.
BASIC = list({family(fault.tests): fault for fault in reversed(FAULTS)}.values())


def as_parameter(fault):
    marks = [] if fault in BASIC else [pytest.mark.exhaustive]
    if "--full" in fault.options:
        marks.append(pytest.mark.xdist_group("full"))  # these hold up to 9 GiB each, so one process runs them all
    return pytest.param(fault, marks=marks, id=fault.name)


def results_of(fault):
    """Random sequences go around the faults that earlier tests have found, so each of them runs alone."""
    patterns = fault.tests.split()
    groups = [[name] for name in listed_tests(*patterns)] if is_sequence(fault) else [patterns]
    for group in groups:
        done = fault.run(*fault.options.split(), *group)
        assert done.code == 1
        yield from done.results.items()


def is_sequence(fault):
    return fault.tests.startswith("model_") and "/" not in fault.tests


@pytest.mark.parametrize("fault", list(map(as_parameter, FAULTS)))
def test_fault_fails_its_tests(fault):
    for name, result in results_of(fault):
        assert result.status == "fail", f"{name} missed the fault: {result.status} {result.reason}"
        assert re.search(fault.message, result.text), f"{name}:\n{result.text}"
        assert re.search(rf"^rerun: .* --seed 1 {name}/[a-z0-9_.-]+$", result.text, re.MULTILINE)


def test_every_test_has_a_fault():
    names = listed_tests()
    patterns = [pattern.split("/")[0] for fault in FAULTS for pattern in fault.tests.split()]
    caught = {name for pattern in patterns for name in fnmatch.filter(names, pattern)}
    assert [name for name in names if name not in caught] == []
    assert {family(fault.tests) for fault in BASIC} == set(map(family, names))


def test_mismatch_says_where_the_bytes_belong():
    text = run_faulty("write:to_x_dropped", "sub_write").results["sub_write"].text
    assert "a second read agrees; one by" in text
    assert "after: clEnqueueWriteBuffer(queue0, sub" in text
    text = run_faulty("read:from_x_dropped", "sub_read").results["sub_read"].text
    assert "the bytes found there belong 83 bytes earlier" in text


def test_second_read_tells_a_bad_route_from_bad_contents():
    text = run_faulty("map:corrupts_when_large", "--max-memory", "16M", "fill_large").results["fill_large"].text
    assert "one by transfer" in text


def test_rerun_command_repeats_the_failure():
    first = run_faulty("copy:lost_rarely", "--seed", "random", "--max-memory", "8M", "transfer_burst")
    result = first.results["transfer_burst"]
    command = result.lines("rerun")[0].split()[1:]
    again = run_faulty("copy:lost_rarely", *command).results["transfer_burst"]
    assert again.lines("fail") == result.lines("fail") != []
