"""-Dopencl_library: the program linked to the ICD loader, to a vendor's library, or to an archive."""

import os
import shutil

import pytest
from support import builds
from support.program import BUILD, run

ARCHIVE = BUILD / "tests/libhost_driver.a"
SOME_TESTS = ["--max-memory", "1M", "flags_*", "migrate_*"]


def passes_when_opened():
    return run("--library", builds.HOST_DRIVER, *SOME_TESTS, env=os.environ).named("pass")


def vendor_library(folder, hidden=()):
    """The host-memory driver, and as is common on boards, without a soname."""
    folder.mkdir()
    script = folder / "exports"
    script.write_text(f"{{ local: {'; '.join(hidden or ['_Z*'])}; }};")
    whole = ["-Wl,--whole-archive", ARCHIVE, "-Wl,--no-whole-archive"]
    builds.tool("g++", "-shared", "-pthread", *whole, f"-Wl,--version-script={script}", "-o", folder / "libvendor.so")
    return folder / "libvendor.so"


@pytest.mark.exhaustive
def test_linked_to_the_icd_loader(tmp_path):
    program = builds.native_program(tmp_path / "clmemtest", opencl_library="OpenCL")
    assert "libOpenCL.so.1" in builds.needed_libraries(program)
    assert "dlopen" not in builds.imports(program)
    builds.assert_no_trace_of_this_machine(program)

    # One test for each of OpenCL 1.1, 1.2 and 3.0.
    tests = ["flags_read_only_plain", "migrate_one_device", "flags_with_properties"]
    result = run("--max-memory", "1M", *tests, command=[program])
    assert result.code == 0 and set(result.named("pass")) == set(tests), result.out

    refused = run("--library", builds.HOST_DRIVER, command=[program])
    assert refused.code == 3 and "linked to OpenCL and can open no other library" in refused.out


@pytest.mark.exhaustive
def test_linked_to_a_vendors_library(tmp_path):
    library = vendor_library(tmp_path / "sdk")
    program = builds.native_program(tmp_path / "clmemtest", opencl_library=library)
    assert "libvendor.so" in builds.needed_libraries(program)
    assert bytes(library.parent) not in program.read_bytes()
    builds.assert_no_trace_of_this_machine(program)

    board = shutil.move(library.parent, tmp_path / "board")
    result = run(*SOME_TESTS, command=[program], env={"LD_LIBRARY_PATH": str(board)})
    assert result.code == 0 and result.named("pass") == passes_when_opened(), result.out

    older = vendor_library(tmp_path / "older-board", hidden=["clEnqueueMigrateMemObjects", "clEnqueueFillBuffer"])
    result = run(*SOME_TESTS, command=[program], env={"LD_LIBRARY_PATH": str(older.parent)})
    assert result.code == 0 and result.named("pass"), result.out
    assert "needs OpenCL 1.2" in result.results["migrate_one_device"].reason


@pytest.mark.exhaustive
def test_linked_to_an_archive_it_is_fully_static(tmp_path):
    program = builds.native_program(tmp_path / "clmemtest", opencl_library=ARCHIVE)
    segments = builds.tool("readelf", "--program-headers", program)
    assert "LOAD" in segments and "INTERP" not in segments and "DYNAMIC" not in segments

    result = run(*SOME_TESTS, command=[program], env=os.environ)
    assert result.code == 0 and result.named("pass") == passes_when_opened(), result.out
    assert "migrate_one_device" in result.named("pass")


@pytest.mark.exhaustive
def test_a_library_or_headers_that_are_missing_stop_the_setup(tmp_path):
    for number, (option, message) in enumerate(
        [
            ("-Dopencl_library=absent", "'absent' not found"),
            (f"-Dopencl_library={tmp_path}/libabsent.a", "libabsent.a does not exist"),
            (f"-Dopencl_headers={tmp_path}", f"no CL/cl.h in {tmp_path}"),
        ]
    ):
        done = builds.attempt("meson", "setup", tmp_path / str(number), option)
        assert done.returncode != 0 and message in done.stdout, done.stdout
