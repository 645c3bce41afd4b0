"""Kernels from a binary: made by poclcc or saved by the program; whole, partial, wrong, cut and outdated."""

import re
import shutil
import zlib
from pathlib import Path

import pytest
from support import builds
from support.program import BUILD, ROOT, environment, require, run

pytestmark = pytest.mark.exhaustive

HEADER_SIZE = 64
BUFFER_TEST = "flags_read_only_plain"
IMAGE_TEST = "alloc_single_image2d_write_blocking"
TESTS = ["--max-memory", "1M", BUFFER_TEST, IMAGE_TEST]


def kernel_source():
    return (BUILD / "clmemtest-kernels.cl").read_text()


def without_image_kernels(source):
    return "#undef __IMAGE_SUPPORT__\n" + source


def poclcc(source, folder):
    require(shutil.which("poclcc"), "poclcc")
    (folder / "kernels.cl").write_text(source)
    # One test process fills the cache, and the others need not compile.
    with builds.exclusive("poclcc") as cache:
        env = environment(POCL_CACHE_DIR=str(cache))
        builds.tool("poclcc", "-o", folder / "kernels.bin", folder / "kernels.cl", env=env)
    return folder / "kernels.bin"


@pytest.fixture
def run_without_compiler(tmp_path):
    """Runs TESTS on a PoCL that has an empty cache, fails to build any source, and specialises no kernel."""
    settings = {
        "POCL_CACHE_DIR": str(tmp_path / "cache"),
        "POCL_EXTRA_BUILD_FLAGS": "-Dkernel=}",
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
    }
    return lambda *arguments, **options: run(*arguments, *TESTS, env=environment(**settings), **options)


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    return poclcc(kernel_source(), tmp_path_factory.mktemp("whole"))


@pytest.fixture(scope="session")
def partial(tmp_path_factory):
    return poclcc(without_image_kernels(kernel_source()), tmp_path_factory.mktemp("partial"))


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "kernels.bin"
    with builds.exclusive("poclcc") as cache:
        result = run("--save-kernel-binary", path, *TESTS, env=environment(POCL_CACHE_DIR=str(cache)))
    assert_both_pass(result)
    return path


def assert_both_pass(result):
    assert result.code == 0 and result.named("pass") == [BUFFER_TEST, IMAGE_TEST], result.out


def assert_bails_out(result, message):
    last = result.out.splitlines()[-1]
    assert result.code == 3 and last.startswith("Bail out!") and message in last, result.out


def test_without_a_binary_the_kernels_cannot_be_had_here(run_without_compiler):
    """Or else the other tests would also pass if the binary were ignored."""
    result = run_without_compiler()
    assert result.named("fail") == [BUFFER_TEST, IMAGE_TEST] and "clBuildProgram" in result.out


def test_a_whole_binary(whole, run_without_compiler):
    assert_both_pass(run_without_compiler("--kernel-binary", whole))


def test_a_whole_binary_has_every_kernel(whole):
    names = set(re.findall(rb'"(\w+_v\d+)"', b"".join(map(Path.read_bytes, ROOT.glob("src/**/*.cpp")))))
    assert names and [name for name in names if name not in whole.read_bytes()] == []


def test_a_partial_binary_skips_the_tests_of_the_other_kernels(partial, run_without_compiler):
    result = run_without_compiler("--kernel-binary", partial)
    assert result.code == 0 and result.named("pass") == [BUFFER_TEST], result.out
    assert re.fullmatch(r"no kernel \w+ in the binary; see --kernel-binary", result.results[IMAGE_TEST].reason)


def test_an_outdated_binary(tmp_path, run_without_compiler):
    outdated = poclcc(re.sub(r"_v\d+\b", "_v0", without_image_kernels(kernel_source())), tmp_path)
    result = run_without_compiler("--kernel-binary", outdated)
    assert_bails_out(result, "none of this version's kernels")
    assert "build it again from clmemtest-kernels.cl" in result.out


def test_a_binary_that_the_first_release_saved():
    """It is Oclgrind's. test_formats.py runs each of its kernels."""
    stored = ROOT / "tests/formats/0.1.0/oclgrind.kernels"
    wanted = set(re.findall(r"\w+_v\d+\b", kernel_source()))
    assert sum(name.encode() in stored.read_bytes() for name in wanted) == 20, (
        "a kernel of 0.1.0 has changed its version"
    )

    done = run("--kernel-binary", stored, *TESTS, "arg_launches", "kernel_*", env=environment("oclgrind"))
    assert_both_pass(done)
    reasons = {name: done.results[name].reason for name in done.named("skip")}
    assert reasons["arg_launches"] == "no kernel log_arguments_v1 in the binary; see --kernel-binary"
    assert reasons["kernel_local"] == "no kernel through_local_v1 in the binary; see --kernel-binary"
    assert reasons["kernel_widths"] == "no kernel move_values in the binary; it is only ever built from source"


def test_a_binary_for_another_driver(whole):
    result = run("--kernel-binary", whole, *TESTS, env=environment("pocl7"))
    assert_bails_out(result, "for another device or driver")


def test_the_source_in_place_of_the_binary(run_without_compiler):
    result = run_without_compiler("--kernel-binary", BUILD / "clmemtest-kernels.cl")
    assert_bails_out(result, "CL_INVALID_BINARY")


def test_a_cut_binary(whole, tmp_path, run_without_compiler):
    cut = tmp_path / "cut.bin"
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    assert_bails_out(run_without_compiler("--kernel-binary", cut), "cut short")


def test_a_saved_binary_runs_again(saved, run_without_compiler):
    assert_both_pass(run_without_compiler("--kernel-binary", saved))


def test_a_saved_binary_is_a_header_and_the_drivers_own_binary(saved, tmp_path, run_without_compiler):
    header, binary = saved.read_bytes()[:HEADER_SIZE], saved.read_bytes()[HEADER_SIZE:]
    assert header.decode() == f"clmemtest kernels 1 {len(binary)} 0x{zlib.crc32(binary):08x}".ljust(63) + "\n"
    (tmp_path / "bare.bin").write_bytes(binary)
    assert_both_pass(run_without_compiler("--kernel-binary", tmp_path / "bare.bin"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:10], "is cut short within its header"),
        (lambda data: data[:-1], "is cut short: it has"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "its checksum is wrong"),
        (lambda data: data.replace(b"kernels 1", b"kernels x", 1), "has a damaged header"),
        (lambda data: data.replace(b"kernels 1", b"kernels 2", 1), "from a later clmemtest"),
    ],
    ids=["empty", "cut-header", "cut", "flipped-bit", "bad-header", "later-format"],
)
def test_a_damaged_saved_binary_never_reaches_the_driver(saved, tmp_path, damage, message):
    path = tmp_path / "damaged.bin"
    path.write_bytes(damage(saved.read_bytes()))
    result = run("--kernel-binary", path, *TESTS)
    assert (result.code, result.out) == (2, "") and f"'{path}'" in result.err and message in result.err


def test_saving_needs_a_compiler(tmp_path):
    result = run("--library", builds.HOST_DRIVER, "--save-kernel-binary", tmp_path / "kernels.bin", *TESTS)
    assert_bails_out(result, "the device has no compiler")
    assert list(tmp_path.iterdir()) == []


def test_an_embedded_binary(whole, partial, tmp_path, run_without_compiler):
    program = builds.native_program(tmp_path / "clmemtest", kernel_binary=whole)
    assert_both_pass(run_without_compiler(command=[program]))
    overridden = run_without_compiler("--kernel-binary", partial, command=[program])
    assert overridden.named("skip") == [IMAGE_TEST]
