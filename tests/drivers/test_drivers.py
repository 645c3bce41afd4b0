"""The whole table on each real driver. What fails there is listed in tests/expectations and docs/drivers.md."""

import re
import warnings

import pytest
from support.program import (
    CONDA_POCL,
    DRIVERS,
    FAULTY,
    ROOT,
    SIMULATED_CLOCK,
    WAITING,
    environment,
    excluding,
    listed_tests,
    require_conda_pocl,
    run,
)

EXPECTATIONS = ROOT / "tests/expectations"
# These interpret or emulate their kernels, so large sizes would take many minutes.
BUDGETS = {"oclgrind": "1M", "clover": "2M", "rusticl": "8M", "rusticl25": "8M", "intel-fpga": "8M"}
# Lavapipe may crash on the last bytes of a buffer that fills an allocation, as one of whole MiB does.
BUDGETS |= {"rusticl26": "4M", "zink": "1100K"}
# Nearly all of their time in these tests goes to the same kernels over more bytes.
FILLING = ["ram_*", "alloc_*"]
FILLING_BUDGETS = {"clover": "1M", "rusticl": "1M", "rusticl25": "1M", "rusticl26": "1M"}
DEVICE_ERROR = re.compile(r"output: .*(Invalid (read|write)|data race|[Uu]ninitiali[sz]ed|divergence|Unaligned)")


def most_formats(test):
    """All but five formats. The first three globs leave the order RGBA."""
    return [f"{test}/{case}" for case in ("[!r]*", "r[!g]*", "rg[!b]*", "*16*", "*32*", "*snorm*")]


# What is slow on one driver, and has others to stand for it: Mesa compiles a kernel anew for each image format and
# takes long over large ones, each known crash costs a new worker, and Oclgrind interprets.
REPETITIVE = {
    "pocl3": most_formats("image_1d_buffer_fill") + most_formats("image_1d_buffer_buffers"),
    "pocl7": ["svm_system_fill/[!s]*", "svm_system_fill/size_??*"],
    "rusticl": [*most_formats("image_*_kernel_*"), "kernel_vload_vstore"],
    "rusticl25": [*most_formats("image_*_kernel_*"), "kernel_vload_vstore", "kernel_widths", "alloc_*_non_blocking"],
    "rusticl26": [*most_formats("image_*_kernel_*"), "kernel_vload_vstore"],
    "zink": [
        *most_formats("image_*_kernel_*"),
        *("image_[!2]*_kernel_read", "image_2d_array_kernel_read"),
        *("kernel_vload_vstore", "kernel_widths", "image_[!2]*_extents/*.kernel_read", "image_*_extents/*_[mo]*"),
    ],
    "clover": [
        *most_formats("image_*_kernel_*"),
        "kernel_vload_vstore/*[!3]",
        "kernel_async_copies/*_[124].*",
        "kernel_halves",
        "image_*_extents/*_[mo]*.kernel_*",
    ],
    "oclgrind": [
        *most_formats("image_*_kernel_*"),
        *("speed_*/256kib", "speed_*/largest", "life_leak_large_*", "ram_bursts", "ram_retention"),
        *("order_[bmo]*_images", "order_two_queues_images", "alloc_*_non_blocking"),
        *("flight_wide_*/*[!7]", "flight_wide_*/*[0-9][0-9][0-9]", "image_*_extents/*_[mo]*"),
    ],
}
for slow in ("oclgrind", "intel-fpga", "clover", "rusticl", "rusticl25"):
    REPETITIVE[slow] = [*REPETITIVE.get(slow, []), "model_*/*_1"]
# These meet a race of the driver, so their results vary, and one that goes unseen may damage the heap for a later test.
RACING = {
    "intel-fpga": ["*_growth*"],
    "oclgrind": ["*_threads*", "ram_transfers_under_load"],
    "zink": [
        *("*_far_offsets", "map_large", "kernel_constant/largest"),
        *("*_use_host_ptr", "*/*use_host_ptr*", "flight_*", "model_*", "transfer_model", "life_growth_objects"),
    ],
}
# These come from Debian's unstable release. Their files of expectations hold for this version of Mesa only.
UNSTABLE = {"rusticl26": "26.2.6", "zink": "26.2.6"}


def run_on(driver, *arguments, budgets=BUDGETS, **more):
    budget = ["--max-memory", budgets[driver]] if driver in budgets else []
    done = run("--expect", EXPECTATIONS / f"{driver}.csv", *budget, *arguments, env=environment(driver, **more))
    assert done.code in (0, 1), done.out + done.err
    version = done.lines("driver")[0]
    if driver in UNSTABLE and not version.startswith(UNSTABLE[driver]):
        # Which faults a later Mesa has is unknown, but the run must still be complete and every test able to work.
        warnings.warn(f"{driver}.csv is not for {version}: renew it with tools/board baseline", stacklevel=1)
        assert done.results and "broken" not in done.findings.values(), done.failures()
    else:
        assert (done.code, done.err) == (0, ""), done.failures()
    return done


def run_table(driver):
    """The results of all tests, from three runs."""
    left_out = excluding(REPETITIVE.get(driver, []) + RACING.get(driver, []))
    settings = {"OCLGRIND_GLOBAL_MEM_SIZE": str(16 << 20)}
    # The simulated clock stands still while any thread spins, as those of Intel's runtimes and Oclgrind do.
    clock = {"LD_PRELOAD": str(SIMULATED_CLOCK)} if driver.startswith("pocl") else {}
    runs = [
        run_on(driver, *left_out, *excluding(WAITING + FILLING), **settings),
        run_on(driver, *left_out, *WAITING, **settings, **clock),
        run_on(driver, *left_out, *FILLING, budgets={**BUDGETS, **FILLING_BUDGETS}, **settings),
    ]
    return {name: result for done in runs for name, result in done.results.items()}


def basic_on_pocl3(driver):
    return pytest.param(driver, marks=[] if driver == "pocl3" else [pytest.mark.exhaustive])


@pytest.mark.parametrize("driver", list(map(basic_on_pocl3, DRIVERS)))
def test_driver_fails_only_as_expected(driver):
    passed = {name: result for name, result in run_table(driver).items() if result.status == "pass"}
    families = {name.split("_")[0] for name in passed}
    assert families >= {"flags", "alloc", "transfer", "rect", "map", "sub", "order", "life", "ram", "speed"}
    assert ("image" in families) == (driver != "intel-fpga")
    if driver in ("pocl3", "intel") or (driver == "pocl7" and CONDA_POCL):
        assert families >= {"migrate", "cmdbuf", "p2p", "fill", "svm"}
        assert {"cmdbuf_pipeline_one_queue", "cmdbuf_replays"} <= set(passed)
    if driver.startswith("pocl"):
        # Their file lists these as Flake, for a user whose devices are sub-devices.
        assert {"migrate_images", "order_two_devices_images"} <= set(passed)
    if driver == "pocl7" and CONDA_POCL:
        assert "arg_address" in passed
        assert set(listed_tests("cmdbuf_*", "--exclude=cmdbuf_empty_wait_list")) <= set(passed)
    # Oclgrind watches every access of our kernels.
    assert [name for name, result in passed.items() if DEVICE_ERROR.search(result.text)] == []


@pytest.mark.exhaustive
def test_error_that_oclgrind_reports_is_recognized():
    env = environment("oclgrind", FAULTY_DRIVER="compiler:barriers_dropped")
    assert DEVICE_ERROR.search(run("--library", FAULTY, "kernel_local/size_500", env=env).out)


@pytest.mark.parametrize("driver", DRIVERS)
def test_expectations_name_cases(driver):
    """A line for a whole test would be content with any one failure in it."""
    lines = (EXPECTATIONS / f"{driver}.csv").read_text().splitlines()
    assert [line for line in lines if line and not line.startswith(("#", "fault:")) and "/" not in line] == []


@pytest.mark.parametrize("path", sorted(EXPECTATIONS.glob("*.csv")), ids=lambda path: path.stem)
def test_no_file_waives_random_sequences(path):
    """They go around the faults that a file lists, so whatever they still find is new."""
    assert re.findall(r"^(?:model_|transfer_model).*", path.read_text(), re.MULTILINE) == []


def test_a_known_failure_hides_no_other():
    """PoCL 3.1 gets two half-float formats wrong. That must not excuse a driver that gets all of them wrong."""
    arguments = ["--library", FAULTY, "--expect", EXPECTATIONS / "pocl3.csv", "image_2d_kernel_read"]
    sound = run(*arguments, env=environment("pocl3"))
    assert (sound.code, sound.statuses) == (0, ["known"]), sound.failures()
    broken = run(*arguments, env=environment("pocl3", FAULTY_DRIVER="build:read_imagef_gives_0"))
    assert (broken.code, broken.statuses) == (1, ["fail"])
    assert broken.findings["image_2d_kernel_read/rgba.float"] == "data"
    assert "image_2d_kernel_read/rgba.unsigned_int8" not in broken.findings


@pytest.mark.exhaustive
def test_kernels_are_clean_when_laid_out_for_a_gpu():
    env = environment("oclgrind", FAULTY_DRIVER="gpu")
    done = run("--library", FAULTY, "--max-memory", "1M", "flags_read_write_plain", "ram_random", env=env)
    assert len(done.named("pass")) == 2 and "# output:" not in done.out


@pytest.mark.exhaustive
@pytest.mark.parametrize("driver, device", [("pocl3", "pthread"), ("pocl7", "cpu")])
def test_sub_devices_stand_in_for_a_second_device(driver, device):
    if driver == "pocl7":
        require_conda_pocl()
    patterns = [
        "*two_devices*",
        "p2p_*_1mib",
        "p2p_[hs]*_all_pairs",
        "migrate_lists",
        "--exclude=*svm*",
        "--exclude=*image*",
    ]
    skipped = run_on(driver, *patterns, POCL_DEVICES=device).named("skip")
    assert skipped == (["usm_two_devices"] if driver == "pocl3" else [])  # it has no USM


@pytest.mark.parametrize("path", sorted(EXPECTATIONS.glob("*.csv")), ids=lambda path: path.stem)
def test_each_expectation_is_explained(path):
    assert run("--list", "--expect", path).err == ""
    blocks = path.read_text().strip().split("\n\n")
    assert len(blocks) > 1 and [block for block in blocks if not block.startswith("# ")] == []
