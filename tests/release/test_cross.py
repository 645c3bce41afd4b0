"""Every cross file builds a small, self-contained program, which runs on its processor and its libc."""

import functools
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import builds
from support.program import (
    CACHE,
    FAULTY,
    REPEATING,
    ROOT,
    SIMULATED_CLOCK,
    excluding,
    faulty_environment,
    listed_tests,
    require,
    run,
)

pytestmark = pytest.mark.exhaustive

KiB, MiB, GiB = 1 << 10, 1 << 20, 1 << 30
# For the native program on the host driver, which makes the order_ tests wait for seconds.
WITHOUT_WAITING = {**os.environ, "LD_PRELOAD": str(SIMULATED_CLOCK)}


@dataclass
class Target:
    compiler: str
    machine: str  # as readelf names it
    launcher: tuple  # starts the program on the oldest libc that it promises to start on, where we have that


def debian_libc(emulator, triplet):
    return (emulator, "-L", Path("/usr", triplet), "-E", f"LD_LIBRARY_PATH=/usr/{triplet}/lib")


def old_glibc(processor):
    libraries = CACHE / f"glibc-2.17/{processor}-conda-linux-gnu/sysroot/lib64"
    return (libraries / "ld-2.17.so", "--library-path", libraries)


TARGETS = {
    "aarch64": Target("aarch64-linux-gnu-g++", "AArch64", debian_libc("qemu-aarch64", "aarch64-linux-gnu")),
    "armhf": Target("arm-linux-gnueabihf-g++", "ARM", debian_libc("qemu-arm", "arm-linux-gnueabihf")),
    "riscv64": Target("riscv64-linux-gnu-g++", "RISC-V", debian_libc("qemu-riscv64", "riscv64-linux-gnu")),
    "x86_64-portable": Target("zig", "X86-64", old_glibc("x86_64")),
    "aarch64-portable": Target("zig", "AArch64", ("qemu-aarch64", *old_glibc("aarch64"))),
    "armhf-portable": Target(
        "zig", "ARM", (*debian_libc("qemu-arm", "arm-linux-gnueabihf"), "-cpu", "cortex-a9,neon=off")
    ),
    "x86_64-musl": Target("zig", "X86-64", (Path("/lib/ld-musl-x86_64.so.1"),)),
    "aarch64-musl": Target("zig", "AArch64", ("qemu-aarch64", "-L", CACHE / "sysroot-arm64")),
}

# Emulation is slow, so one test of each family.
SUBSET = [
    "flags_read_only_plain",
    "transfer_copy",
    "fill_pattern_16",
    "rect_copy_3d",
    "map_read_write",
    "sub_kernel",
    "image_2d_transfer",
    "svm_coarse_pointers",
    "migrate_root_devices",
    "order_blocking_buffers",
    "life_destructor_callbacks",
    "cmdbuf_copy",
    "p2p_host_offsets",
    "arg_aliases",
    "kernel_branches",
    "flight_stale_images",
    "model_buffers",
    "usm_fill",
    "import_arm_host",
    "speed_copy",
    "alloc_single_buffer_blocking",
    "ram_address",
]


@functools.cache
def program(name):
    require(shutil.which(TARGETS[name].compiler, path=builds.PATH), TARGETS[name].compiler)
    return builds.cross_program(name)


def launch(name, launcher):
    require(shutil.which(launcher[0]), launcher[0])
    for part in launcher:
        require(not isinstance(part, Path) or part.exists(), part)
    return (*launcher, program(name))


def on_host_driver(name):
    return (*launch(name, TARGETS[name].launcher), "--library", builds.cross_host_driver(name))


def families(tests):
    return {test.split("_")[0] for test in tests}


def statuses(result):
    return {name: outcome.status for name, outcome in result.results.items()}


def test_every_cross_file_is_tested():
    needs_the_ndk = {"aarch64-android", "arm-android"}  # which neither Debian nor conda-forge has
    assert {path.stem for path in (ROOT / "cross").glob("*.ini")} == set(TARGETS) | needs_the_ndk


def test_the_subset_has_every_family():
    assert families(listed_tests(*SUBSET)) == families(listed_tests())


@pytest.mark.parametrize("name", TARGETS)
def test_a_cross_build_is_small_and_self_contained(name):
    assert re.search(f"Machine:.*{TARGETS[name].machine}", builds.tool("readelf", "--file-header", program(name)))
    # musl has no fortified calls.
    builds.assert_small_and_self_contained(program(name), fortified=not name.endswith("-musl"))
    if name.endswith("-portable"):
        assert builds.glibc_floor(program(name)) <= (2, 17)


def test_a_build_with_five_families_is_smaller_and_has_only_those():
    name = "aarch64"
    five = ("flags", "alloc", "migrate", "cmdbuf", "p2p")
    command = (*launch(name, TARGETS[name].launcher)[:-1], builds.cross_program(name, five))
    assert command[-1].stat().st_size < 576 * KiB
    listed = [line.split()[0] for line in run("--list", command=command, env=os.environ).out.splitlines()]
    assert listed == listed_tests(*(f"{family}_*" for family in five))
    driver = builds.cross_host_driver(name)
    done = run("--library", driver, "--max-memory", "1M", command=command, env=os.environ)
    assert done.code == 0 and families(done.named("pass")) >= {"flags", "alloc"}, done.failures()


def test_relro_on_64_bit_arm_holds_with_pages_of_64_kib():
    page, found = 64 * KiB, builds.segments(program("aarch64"))
    loads = [(start, end) for kind, start, end, _, alignment in found if kind == "LOAD" and alignment == page]
    assert len(loads) > 1 and all((end - 1) // page < start // page for (_, end), (start, _) in zip(loads, loads[1:]))
    assert [end % page for kind, _, end, _, _ in found if kind == "GNU_RELRO"] == [0]


@pytest.mark.parametrize("name", TARGETS)
def test_a_cross_build_gives_the_native_results_on_the_host_driver(name):
    arguments = ["--max-memory", "1M", *SUBSET]
    native = run("--library", builds.HOST_DRIVER, *arguments, env=WITHOUT_WAITING)
    cross = run(*arguments, command=on_host_driver(name), env=os.environ)
    assert cross.code == 0, cross.out + cross.err
    assert cross.named("pass") and statuses(cross) == statuses(native)


@pytest.mark.parametrize(
    ("name", "emulator", "architecture", "triplet"),
    [("aarch64", "qemu-aarch64", "arm64", "aarch64-linux-gnu"), ("armhf", "qemu-arm", "armhf", "arm-linux-gnueabihf")],
    ids=["aarch64", "armhf"],
)
def test_an_arm_build_passes_on_pocl(name, emulator, architecture, triplet):
    sysroot = CACHE / f"sysroot-{architecture}"
    libraries = f"LD_LIBRARY_PATH={sysroot}/usr/lib/{triplet}:{sysroot}/lib/{triplet}"
    env = {
        "PATH": os.environ["PATH"],
        "OCL_ICD_VENDORS": str(sysroot / "etc/OpenCL/vendors/pocl.icd"),
        "POCL_DEVICES": "pthread pthread",
        # Each kernel is compiled once, not once for each size of work-group, and is kept for the next run.
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
        "POCL_CACHE_DIR": str(builds.FOLDERS / f"pocl-cache-{name}"),
        # PoCL runs a linker, which must be the one for its processor.
        "COMPILER_PATH": f"/usr/{triplet}/bin",
        "LIBRARY_PATH": f"/usr/lib/gcc-cross/{triplet}/12:/usr/{triplet}/lib",
    }
    result = run(
        "--max-memory", "1M", *SUBSET, command=launch(name, (emulator, "-L", sysroot, "-E", libraries)), env=env
    )
    assert result.code == 0, result.out + result.err
    assert families(set(SUBSET) - set(result.named("pass"))) == {"usm", "import"}, result.out


def steady_trace(path, *arguments, **how):
    """Without what the trace format (docs/architecture.md) lets depend on timing."""
    done = run(
        "--trace",
        path,
        "--quick",
        "--max-memory",
        "1M",
        *excluding(["life_leak_large_*", *REPEATING]),
        *arguments,
        **how,
    )
    assert done.code == 0, done.failures()
    cases = re.split(r"^(?=case )", path.read_text(), flags=re.MULTILINE)
    # A case may differ from the point where timing picks a count. Some counts are traced only after their calls.
    counted_afterwards = re.compile("~ picked (attempts|bytes_used|check_passes|round_trips) ")
    steady = "".join(case.partition("~ picked ")[0] for case in cases if not counted_afterwards.search(case))
    return [line for line in steady.splitlines() if not line.startswith(("~", "@", "about "))]


def assert_same_lines(first, second):
    at = next((i for i, (a, b) in enumerate(zip(first, second)) if a != b), min(len(first), len(second)))
    case = next((line for line in reversed(first[:at]) if line.startswith("case ")), "")
    assert first[at : at + 3] == second[at : at + 3], case
    assert len(first) > 10000


@pytest.mark.parametrize("name", ["x86_64-portable", "aarch64"])
def test_one_seed_makes_the_same_calls_from_clang_and_on_arm(name, tmp_path):
    native = steady_trace(tmp_path / "native", "--library", builds.HOST_DRIVER, env=WITHOUT_WAITING)
    assert_same_lines(native, steady_trace(tmp_path / "cross", command=on_host_driver(name), env=os.environ))


def test_one_seed_makes_the_same_calls_from_clang_on_a_driver_with_every_feature(tmp_path):
    arguments = ["--library", FAULTY]
    env = faulty_environment("")
    native = steady_trace(tmp_path / "gcc", *arguments, env=env)
    assert_same_lines(
        native, steady_trace(tmp_path / "clang", *arguments, command=[program("x86_64-portable")], env=env)
    )


@pytest.fixture
def huge_device():
    """Cut to 32 bits, its memory would be nothing, and its largest allocation 1 MiB."""
    limits = {"GLOBAL_MEMORY": 16 * GiB, "MAX_ALLOC": 4 * GiB + MiB, "UNIFIED": 0}
    return {"PATH": os.environ["PATH"], **{f"HOST_DRIVER_{name}": str(value) for name, value in limits.items()}}


def reached(result, test):
    return float(re.search(rf"measure: {test} reached (\S+) MiB", result.out)[1]) * MiB


def test_32_bits_with_limits_beyond_4_gib(huge_device):
    # The host driver makes the order_ tests wait for seconds, and they use no limit.
    arguments = ["--max-memory", "2M", *excluding(["order_*", "model_pairs_*", *REPEATING])]
    native = run("--library", builds.HOST_DRIVER, *arguments, env=huge_device)
    cross = run(*arguments, command=on_host_driver("armhf"), env=huge_device)
    assert cross.code == 0, cross.failures()
    assert "global memory 16 GiB" in cross.out and reached(cross, "alloc_single_buffer_blocking") == 2 * MiB
    assert statuses(cross) == {**statuses(native), "alloc_above_limit_errors": "skip"}


def test_32_bits_with_limits_beyond_4_gib_and_full(huge_device):
    single, multiple = "alloc_single_buffer_blocking", "alloc_multiple_buffer_blocking"
    tests = [single, multiple, "transfer_far_offsets", "*_4gib*"]
    result = run("--full", "--no-fill", *tests, command=on_host_driver("armhf"), env=huge_device)
    assert result.code == 0 and set(result.named("pass")) == set(tests[:3]), result.out
    assert GiB <= reached(result, single) < 2 * GiB < reached(result, multiple) < 4 * GiB
    assert result.named("skip") and all("address space" in result.results[name].reason for name in result.named("skip"))
