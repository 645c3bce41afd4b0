"""No false alarm: the whole table finds nothing on a driver that takes the liberties which the specification allows."""

import pytest
from support.program import listed_tests, require_conda_pocl, run_faulty

pytestmark = pytest.mark.exhaustive

# A small GPU, of whose reported 4 MiB only a part can be had.
ALWAYS = "gpu,least_limits,separate_memory,starts_at_flush,late_callbacks,staged_writes,unpinnable_files"
OLD = "fewest_features,writes_return_early,holds:3072,fails_at_enqueue,version:OpenCL"
NEW = "imports,image_from_buffer,usm_1_2,holds:3072,fails_in_event"
# With these limits, the sequences of model_growth meet a real leak of the PoCL underneath.
NO_LEAKS_OF_POCL = ["--exclude=model_growth", "--exclude=model_growth_devices"]
OPTIONAL_FAMILIES = {"cmdbuf", "svm", "usm", "import"}


def families(tests):
    return {test.split("_")[0] for test in tests}


@pytest.mark.parametrize(
    "switches, options, absent",
    [
        (f"{OLD} 1.1", ["--quick"], {*OPTIONAL_FAMILIES, "fill", "migrate", "p2p"}),
        (f"{OLD} 1.2", NO_LEAKS_OF_POCL, OPTIONAL_FAMILIES),
        (NEW, NO_LEAKS_OF_POCL, set()),
    ],
    ids=["1.1", "1.2", "3.0"],
)
def test_no_finding(switches, options, absent):
    require_conda_pocl()
    done = run_faulty(f"{ALWAYS},{switches}", *options)
    assert (done.code, done.findings) == (0, {}), done.failures()
    assert families(done.named("pass")) >= families(listed_tests(*options)) - absent


def test_memory_that_returns_late_is_neither_a_leak_nor_a_refusal():
    """Here the device holds just the half of its memory that a test may use."""
    tests = ["life_leak_large_buffers", "flight_reuse_images", "flight_host_large"]
    done = run_faulty(f"{ALWAYS},holds:2048,fails_at_enqueue,simulated_time", *tests)
    assert done.named("pass") == tests, done.failures()
