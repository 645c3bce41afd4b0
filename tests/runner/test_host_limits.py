"""A failure that the host's limits cause is not blamed on the driver."""

import resource
import subprocess

import pytest
from support.program import PROGRAM, environment, run
from support.quick_driver import run_quick

NEEDS_A_KERNEL = "flags_read_write_plain/size_100"
SMALL = ["--max-memory", "1M", "--arena", "1M"]


def address_space(size):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))


@pytest.mark.parametrize("limit, kind", [(200 << 20, "broken"), (64 << 30, "crash")])
def test_crash_close_to_the_limit_of_the_address_space(limit, kind):
    done = run_quick("fill:crash", *SMALL, "sub_fill/plain.inner", preexec_fn=address_space(limit))
    assert done.code == 1 and list(done.findings.values()) == [kind]
    assert ("ulimit -v allows the worker only 200 MiB" in done.out) == (kind == "broken")


def test_wrong_data_is_the_drivers_fault_under_any_limit():
    done = run_quick("fill:lost", *SMALL, "sub_fill/plain.inner", preexec_fn=address_space(200 << 20))
    assert list(done.findings.values()) == ["data"]


def test_driver_that_does_not_fit_the_address_space():
    done = run(*SMALL, NEEDS_A_KERNEL, preexec_fn=address_space(80 << 20))
    assert done.code == 3 and "ulimit -v allows the worker only 80 MiB" in done.out.splitlines()[-1]


@pytest.mark.parametrize("size", ["4k", "100k"])
def test_full_disk_under_the_kernel_cache(tmp_path, size):
    on_small_disk = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none "$0" && exec "$@"', tmp_path]
    if subprocess.run([*on_small_disk, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine gives no mount namespace")
    done = run(NEEDS_A_KERNEL, command=[*on_small_disk, PROGRAM], env=environment(POCL_CACHE_DIR=str(tmp_path)))
    assert done.findings == {NEEDS_A_KERNEL: "broken"} and "the disk is full under" in done.lines("note")[-1]
