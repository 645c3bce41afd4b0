"""--quick finds most of the planted faults, with a small part of the cases and of the kernel builds.

`cd tests && python3 -m faults.test_quick` counts them all, which takes too long for a test.
"""

import fnmatch

import pytest
from support.program import listed_tests, require_conda_pocl, run_faulty
from support.quick_driver import run_quick

from faults.planted import FAULTS
from faults.planted.fault import Fault


def cases_by_test(*options):
    cases = {}
    for name in listed_tests(*options, "*/*"):
        test, case = name.split("/")
        cases.setdefault(test, []).append(case)
    return cases


def missed_among(faults):
    """An upper bound: only the tests that a fault names get the chance."""
    everything, quick = cases_by_test(), cases_by_test("--quick")

    def caught(fault):
        tests = [test for glob in fault.tests.split() for test in fnmatch.filter(quick, glob.split("/")[0])]
        # test_faults.py makes that very run.
        if fault.options == Fault.options and any(quick[test] == everything[test] for test in tests):
            return True
        return tests and fault.run("--quick", "--fail-fast", *tests).code == 1

    return [fault.switches for fault in faults if not caught(fault)]


@pytest.mark.exhaustive
def test_most_of_a_sample_of_the_faults_are_caught():
    sample = FAULTS[::5]
    missed = missed_among(sample)
    assert len(missed) <= len(sample) / 5, missed


def test_correct_driver_passes_in_every_family_with_few_builds(tmp_path):
    require_conda_pocl()
    done = run_faulty("imports", "--quick", "--trace", tmp_path / "trace")
    assert done.code == 0, done.failures()
    assert {name.split("_")[0] for name in done.named("pass")} == {name.split("_")[0] for name in listed_tests()}
    assert (tmp_path / "trace").read_text().count("\nclBuildProgram(") <= 16
    assert "budget 16 MiB" in done.out and "without --quick" in done.lines("verdict")[0]


def test_other_options_still_count():
    assert listed_tests("--quick", "sub_*", "--exclude", "*errors") == [
        name for name in listed_tests("--quick") if name.startswith("sub_") and not name.endswith("errors")
    ]
    assert "budget 2 MiB" in run_quick("", "--quick", "--max-memory", "2M", "sub_fill").out
    assert "budget full" in run_quick("", "--quick", "--full", "sub_fill").out
    assert "leave no test" in run_quick("", "--quick", "transfer_4gib_copy").err


def test_failure_that_a_quick_run_cannot_reach_is_no_unexpected_pass(tmp_path):
    (tmp_path / "known.csv").write_text("sub_fill,Fail\n")
    assert run_quick("", "--quick", "--expect", tmp_path / "known.csv", "sub_fill").code == 0


if __name__ == "__main__":
    print(f"caught {len(FAULTS) - len(missed_among(FAULTS))} of {len(FAULTS)}")
