"""Finding the library and choosing the device."""

import re

import pytest
from support.program import DRIVERS, FAULTY, environment, faulty_environment, program_for, run, run_faulty
from support.quick_driver import run_quick

from runner.timeouts import run_quick_with_timeout

QUICK = "flags_read_only_transfers"


@pytest.mark.exhaustive
@pytest.mark.parametrize("driver", DRIVERS)
def test_driver_without_a_loader(driver):
    env = environment(driver, OCL_ICD_VENDORS="/nonexistent")
    path = DRIVERS[driver][0]
    library = path.read_text().strip() if path.suffix == ".icd" else path
    done = run(
        "--library", library, QUICK, "flags_read_write_plain", env=env, command=[program_for(environment(driver))]
    )
    assert done.code == 0 and len(done.named("pass")) == 2, done.out


def test_nothing_loads():
    done = run(QUICK, env=environment(OCL_ICD_VENDORS="/nonexistent"))
    assert done.code == 3
    assert "tried libOpenCL.so.1: it has no platform: clGetPlatformIDs returned CL_PLATFORM_NOT_FOUND_KHR" in done.out
    assert "tried libmali.so: cannot open shared object file" in done.out
    assert re.search(r"\nBail out! no OpenCL device found.*--library.*\n$", done.out)
    assert "ICD loader" not in done.out


def test_registered_driver_that_lacks_its_loader(tmp_path):
    for name in ("libOpenCL.so.1", "libOpenCL.so"):
        (tmp_path / name).touch()  # hides the machine's own
    done = run(QUICK, env=environment(LD_LIBRARY_PATH=str(tmp_path)))
    if re.search(r"^# library: /|tried \S+: it has no platform", done.out, re.M):
        pytest.skip("a toolkit on this machine has a library of its own")
    assert done.code == 3 and "no ICD loader could be opened" in done.lines("detail")[-1]


@pytest.mark.parametrize(
    "library, cause", [("/nonexistent.so", "No such file"), ("libm.so.6", "it is no ICD"), (__file__, "invalid ELF")]
)
def test_bad_library(library, cause):
    done = run("--library", library, QUICK)
    assert done.code == 3 and cause in done.out and "libOpenCL" not in done.out and "ICD loader" not in done.out


@pytest.mark.parametrize("name", ["libmali.so", "libOpenCL_adreno.so.1", "libOpenCL_VSI.so.1", "libOpenCL_VSI.so.3"])
def test_vendor_library_is_found_when_the_loader_has_nothing(name, tmp_path):
    (tmp_path / name).symlink_to(FAULTY.parent.parent / "libhost_driver.so")
    done = run(QUICK, env=environment(OCL_ICD_VENDORS="/nonexistent", LD_LIBRARY_PATH=str(tmp_path)))
    assert done.code == 0 and f"# library: {name}\n" in done.out


@pytest.fixture
def mixed(tmp_path):
    """Two CPU devices of PoCL, Clover's platform with no device, and Oclgrind, which is of every type."""
    for name in ("pocl3", "clover"):
        (tmp_path / f"{name}.icd").write_text(DRIVERS[name][0].read_text())
    (tmp_path / "oclgrind.icd").write_text(f"{DRIVERS['oclgrind'][0]}\n")
    return environment(OCL_ICD_VENDORS=str(tmp_path))


def chosen(env, *arguments):
    done = run(*arguments, "alloc_limits", env=env)
    assert done.code == 0, done.out
    return re.search(r"# device: (.*)\n# chosen: \w+ (\d+) of 3, (.*)", done.out).groups()


@pytest.mark.exhaustive
def test_choice_of_device(mixed):
    listed = run("--list-devices", env=mixed).out.splitlines()
    assert len(listed) == 3
    for index, line in enumerate(listed):
        name, number, _ = chosen(mixed, "--device", index)
        assert line.startswith(f"{number} ") and name in line
    assert chosen(mixed)[::2] == ("Oclgrind Simulator", "the first GPU or accelerator")
    for selector in ("GPU", "cl_device_type_accelerator", "simul"):
        assert chosen(mixed, "--device", selector)[0] == "Oclgrind Simulator"
    for selector in ("PTHREAD", "portable computing"):
        assert chosen(mixed, "--device", selector)[0].startswith("pthread")
    assert chosen({**mixed, "CL_DEVICE_TYPE": "gpu"})[2] == "by CL_DEVICE_TYPE"
    assert chosen({**mixed, "CL_DEVICE_TYPE": "gpu"}, "--device", "pthread")[0].startswith("pthread")


@pytest.mark.parametrize("selector", ["2", "gpu", "mali"])
def test_no_such_device(selector):
    done = run("--device", selector, QUICK)
    assert done.code == 3 and f"Bail out! no device matches --device '{selector}'" in done.out
    assert "# detail: 1 cpu: pthread" in done.out


@pytest.mark.parametrize("switch", ["empty_platform", "custom", "long_extensions"])
def test_odd_platform_is_no_obstacle(switch):
    assert run_faulty(switch, "cmdbuf_copy").named("pass") == ["cmdbuf_copy"]


@pytest.mark.parametrize(
    "version, fills, svm",
    [
        ("OpenCL 1.1 Mesa 22.3", "skip", "skip"),
        ("OpenCL 1.0", "pass", "skip"),
        ("1.2", "pass", "skip"),
        ("v10.4 OpenCL 1.2", "pass", "skip"),
        (" ", "pass", "pass"),
        ("OpenCL 3.1", "pass", "pass"),
    ],
)
def test_version_strings(version, fills, svm):
    results = run_faulty(f"version:{version}", "sub_fill", "svm_alignment").results
    assert [result.status for result in results.values()] == [fills, svm]
    assert all(
        re.match(r"needs OpenCL \d\.\d; the device has 1\.\d", r.reason) for r in results.values() if r.status == "skip"
    )


@pytest.mark.parametrize(
    "switch, cause",
    [
        ("platforms:none", "no OpenCL device found"),
        ("devices:none", "no OpenCL device found"),
        ("platforms:crash", "signal 11.*loading the OpenCL library"),
        ("platforms:exit", "exit status 0"),
        ("devices:abort", "signal 6"),
        ("devices:hang", "no progress for 3 s"),
        ("context:crash", "signal 11.*clCreateContext"),
        ("context:refused", "CL_OUT_OF_HOST_MEMORY.*node in /dev"),
        ("context:invalid", "CL_INVALID_CONTEXT[^/]*$"),
    ],
)
def test_driver_that_does_not_start(switch, cause):
    done = run_quick_with_timeout(switch, QUICK)
    lines = done.out.splitlines()
    assert done.code == 3 and lines[:2] == ["TAP version 13", "1..1"]
    assert all(line.startswith("# ") for line in lines[2:-1]) and re.match(f"Bail out! .*{cause}", lines[-1])


def test_unusable_bitstream_gets_no_advice_on_contexts():
    done = run_quick("card", "--bitstream", __file__, QUICK)
    assert done.code == 3 and "no xclbin" in done.out and "--device" not in done.out.splitlines()[-1]


def test_listing_devices_survives_the_driver():
    done = run_quick("devices:crash", "--list-devices")
    assert (done.code, done.out) == (3, "") and "signal 11" in done.err
    done = run_quick("platforms:print,hostile_names", "--list-devices")
    assert [line[:2] for line in done.out.split("\n")] == ["0 ", "1 ", ""]


def test_extension_list_beyond_the_arena_is_a_clear_error():
    done = run(
        "--library", FAULTY, "--arena", "1M", QUICK, env=faulty_environment("long_extensions,endless_extensions")
    )
    assert done.code == 3 and "raise --arena" in done.out


def test_supervisor_never_loads_the_driver():
    done = run(QUICK, env=environment(LD_DEBUG="files"))
    loaders = {line.split(":")[0].strip() for line in done.err.splitlines()}
    assert "libOpenCL" not in done.err and len(loaders - {""}) == 1
    assert "libOpenCL" in done.out
