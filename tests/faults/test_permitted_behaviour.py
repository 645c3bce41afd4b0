"""What the specification permits must not fail a test, and what only our policy forbids is reported as such."""

import pytest
from support.program import run_faulty

AT_THE_LIMITS = ["kernel_private", "kernel_constant/largest", "kernel_local/largest_ar*"]


@pytest.mark.parametrize(("version", "status"), [("1.2", "skip"), ("3.0", "pass")])
def test_atomics_are_optional_in_the_embedded_profile_before_3_0(version, status):
    done = run_faulty(f"embedded,version:OpenCL {version}", "--max-memory", "2M", "kernel_atomics/global.inc")
    assert done.statuses == [status], done.out


def test_polled_status_promises_no_data():
    done = run_faulty("simulated_time,late_kernels,status:always_complete", "flight_waits/polling.*")
    assert done.statuses == ["pass"], done.failures()


def test_write_may_copy_its_source_during_the_call():
    tests = ["ram_transfers_under_load", "transfer_burst", "flight_chains/copy.*", "model_buffers"]
    done = run_faulty("staged_writes", "--max-memory", "8M", *tests)
    assert done.statuses == ["pass"] * len(tests), done.failures()


def test_lack_of_resources_at_the_limits_gives_a_smaller_size_and_a_note():
    done = run_faulty("resources:tight", *AT_THE_LIMITS)
    assert done.statuses == ["pass"] * 3, done.failures()
    assert done.out.count("as the driver lacks the resources for") == 4, done.out


def test_lack_of_resources_at_every_size_fails_by_our_policy():
    done = run_faulty("resources:none", "--max-memory", "8M", *AT_THE_LIMITS)
    assert done.statuses == ["fail"] * 3
    assert {line.split(maxsplit=1)[1] for line in done.lines("finding")} == {"refusal memory-can-be-used"}


def test_pages_of_a_file_need_not_serve_as_a_buffer():
    on_files = run_faulty("unpinnable_files", "flight_host_small/*file.use_host_ptr")
    assert "on the pages of a file" in on_files.results["flight_host_small"].reason
    assert run_faulty("unpinnable_files", "flight_host_small/*.use_host_ptr").statuses == ["pass"]


def test_crash_on_reused_arguments_breaks_only_our_policy():
    done = run_faulty("simulated_time,migrate:list_borrowed", "migrate_arguments_reuse")
    assert done.lines("finding") == ["migrate_arguments_reuse/all crash reused-arguments-survive"]
